/* The fast path of fast.py in C, against Python's stable ABI.
 *
 * A plan repeats a launch that has passed every check in Python. It takes only arguments of the
 * same types and tests them again. Whatever no plan takes goes to the kernel's Python path, so
 * both launchers give the same messages. */
#define Py_LIMITED_API 0x030A0000
#include <Python.h>
#include <stdint.h>

enum { MAX_ARGUMENTS = 64, MAX_BYTES = 4096, DL_CUDA = 2, DL_ROCM = 10 };

/* DLPack 1.x: a tensor, and the table of its C exchange API. */
typedef struct {
    char *data;
    int32_t device_type, device_id, ndim;
    uint32_t dtype;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} Tensor;

typedef struct {
    uint32_t major, minor;
    void *older, *allocate, *to_managed, *from_managed;
    int (*view)(void *object, Tensor *out);
    int (*current_stream)(int device_type, int32_t device_id, void **out);
} Exchange;

typedef struct {
    int letter; /* the struct module's, or X: exchange, A: attributes, E: encode, 0: null */
    PyObject *type, *reader, *probes;
    Py_ssize_t size, probe_count;
    unsigned dtype;
    unsigned long long align, stride;
    const Exchange *exchange;
} Argument;

/* cuLaunchKernel and hipModuleLaunchKernel have the same signature. */
typedef int (*Launch)(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                      unsigned shared, void *stream, void **params, void **extra);

typedef struct {
    PyObject *recipe; /* owns every object below */
    PyObject *function, *stream;
    unsigned long long launch, current, handle, token, max_threads;
    int device, amd;
    const Exchange *exchange;
    Py_ssize_t count; /* -1 if the arguments are too many or too large for the stack */
    Argument arguments[MAX_ARGUMENTS];
} Plan;

static PyObject *plans_name, *call_name, *nbytes_name, *limit_name, *zero;

static const Exchange *exchange_of(PyObject *capsule) {
    if (!PyCapsule_IsValid(capsule, "dlpack_exchange_api")) return NULL;
    const Exchange *exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    return exchange->major == 1 && exchange->view && exchange->current_stream ? exchange : NULL;
}

/* Consumes `number`, which may be NULL. */
static int take_unsigned(PyObject *number, unsigned long long *out) {
    if (!number) return 0;
    *out = PyLong_AsUnsignedLongLong(number);
    Py_DecRef(number);
    return *out != (unsigned long long)-1 || !PyErr_Occurred();
}

static int read_exchanged(const Plan *plan, const Argument *argument, PyObject *value,
                          unsigned long long *address, unsigned long long *bytes) {
    Tensor tensor;
    if (argument->exchange->view(value, &tensor) || !tensor.data) return 0;
    if (tensor.device_type != (plan->amd ? DL_ROCM : DL_CUDA) || tensor.device_id != plan->device ||
        tensor.dtype != argument->dtype)
        return 0;
    int64_t count = 1;
    for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
        if (tensor.strides && tensor.shape[axis] != 1 && tensor.strides[axis] != count) return 0;
        count *= tensor.shape[axis];
    }
    *address = (uintptr_t)tensor.data + tensor.byte_offset;
    *bytes = count * ((tensor.dtype >> 8 & 255) / 8);
    return 1;
}

static int read_array(const Plan *plan, const Argument *argument, PyObject *value, void *out) {
    unsigned long long address, bytes = 0;
    for (Py_ssize_t index = 0; index < argument->probe_count; index += 2) {
        PyObject *getter = PyTuple_GetItem(argument->probes, index);
        PyObject *found = PyObject_CallFunctionObjArgs(getter, value, NULL);
        if (!found) return 0;
        int same = PyObject_RichCompareBool(found, PyTuple_GetItem(argument->probes, index + 1), Py_EQ);
        Py_DecRef(found);
        if (same != 1) return 0;
    }
    if (argument->exchange) {
        if (!read_exchanged(plan, argument, value, &address, &bytes)) return 0;
    } else if (!take_unsigned(PyObject_CallFunctionObjArgs(argument->reader, value, NULL), &address) ||
               (argument->stride > 1 && !take_unsigned(PyObject_GetAttr(value, nbytes_name), &bytes))) {
        return 0;
    }
    *(uint64_t *)out = address;
    return address && !(address & (argument->align - 1)) && bytes % argument->stride == 0;
}

static int pack(const Plan *plan, const Argument *argument, PyObject *value, void *out) {
    const int bits = 8 * (int)argument->size;
    switch (argument->letter) {
    case 'X': case 'A':
        return read_array(plan, argument, value, out);
    case '0': case '?':
        *(uint64_t *)out = value == Py_True;
        return 1;
    case 'f': case 'd': {
        const double number = PyFloat_AsDouble(value);
        if (number == -1 && PyErr_Occurred()) return 0;
        if (argument->letter == 'd') return *(double *)out = number, 1;
        *(float *)out = (float)number;
        return !__builtin_isinf(*(float *)out) || __builtin_isinf(number);
    }
    case 'b': case 'h': case 'i': case 'q': {
        int overflow;
        const long long number = *(long long *)out = PyLong_AsLongLongAndOverflow(value, &overflow);
        return !overflow && (number >> (bits - 1) == 0 || number >> (bits - 1) == -1);
    }
    case 'B': case 'H': case 'I': case 'Q':
        Py_IncRef(value);
        return take_unsigned(value, out) && *(unsigned long long *)out >> (bits - 1) <= 1;
    default: {
        PyObject *bytes = PyObject_CallFunctionObjArgs(argument->reader, value, NULL);
        if (!bytes) return 0;
        memcpy(out, PyBytes_AsString(bytes), argument->size);
        Py_DecRef(bytes);
        return 1;
    }
    }
}

static int read_sizes(PyObject *value, const long limits[3], unsigned out[3]) {
    const int is_tuple = PyTuple_CheckExact(value);
    const Py_ssize_t rank = is_tuple ? PyTuple_Size(value) : 1;
    out[1] = out[2] = 1;
    if (rank < 1 || rank > 3) return 0;
    for (Py_ssize_t axis = 0; axis < rank; ++axis) {
        PyObject *item = is_tuple ? PyTuple_GetItem(value, axis) : value;
        int overflow;
        const long size = PyLong_CheckExact(item) ? PyLong_AsLongAndOverflow(item, &overflow) : 0;
        if (size < 1 || size > limits[axis]) return 0;
        out[axis] = (unsigned)size;
    }
    return 1;
}

static int try_plan(const Plan *plan, const unsigned sizes[6], unsigned long long shared,
                    PyObject *const *args, Py_ssize_t count) {
    uint64_t storage[MAX_BYTES / 8];
    void *params[MAX_ARGUMENTS], *stream = NULL;
    unsigned long long number, current = 0;
    if (count != plan->count || sizes[3] * sizes[4] * sizes[5] > plan->max_threads) return 0;
    if (plan->amd && (uint64_t)sizes[0] * sizes[3] >> 32) return 0;
    for (Py_ssize_t index = 0; index < count; ++index)
        if ((PyObject *)Py_TYPE(args[index]) != plan->arguments[index].type) return 0;
    if (shared && !(take_unsigned(PyObject_GetAttr(plan->function, limit_name), &number) && shared <= number))
        return 0;
    for (Py_ssize_t index = 0, used = 0; index < count; ++index) {
        params[index] = storage + used;
        used += (plan->arguments[index].size + 7) / 8;
        if (!pack(plan, &plan->arguments[index], args[index], params[index])) return 0;
    }
    if (plan->exchange) {
        if (plan->exchange->current_stream(plan->amd ? DL_ROCM : DL_CUDA, plan->device, &stream)) return 0;
    } else {
        if (!take_unsigned(PyObject_CallNoArgs(plan->stream), &number)) return 0;
        stream = (void *)number;
    }
    if (((int (*)(void *))plan->current)(&current) || current != plan->token) return 0;
    /* A full queue blocks here, and the kernel at its head may be waiting for Python. */
    PyThreadState *state = PyEval_SaveThread();
    const int status = ((Launch)plan->launch)((void *)plan->handle, sizes[0], sizes[1], sizes[2],
                                              sizes[3], sizes[4], sizes[5], (unsigned)shared,
                                              stream, params, NULL);
    PyEval_RestoreThread(state);
    return status == 0;
}

static PyObject *call_python(PyObject *bound, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    PyObject *result = NULL, *positional = PyTuple_New(count + 2), *named = PyDict_New();
    PyObject *call = PyObject_GetAttr(PyTuple_GetItem(bound, 0), call_name);
    int ready = positional && named && call;
    for (Py_ssize_t index = 0; ready && index < count + 2; ++index) {
        PyObject *item = index < 2 ? PyTuple_GetItem(bound, index + 1) : args[index - 2];
        Py_IncRef(item);
        PyTuple_SetItem(positional, index, item);
    }
    for (Py_ssize_t index = 0; ready && names && index < PyTuple_Size(names); ++index)
        ready = PyDict_SetItem(named, PyTuple_GetItem(names, index), args[count + index]) == 0;
    if (ready) result = PyObject_Call(call, positional, named);
    Py_DecRef(call), Py_DecRef(positional), Py_DecRef(named);
    return result;
}

/* `bound` is (kernel, shape, shared). */
static PyObject *launch(PyObject *bound, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    static const long max_grid[3] = {2147483647, 65535, 65535}, max_block[3] = {1024, 1024, 64};
    PyObject *shape = PyTuple_GetItem(bound, 1), *amount = PyTuple_GetItem(bound, 2);
    unsigned sizes[6];
    if (!names && PyTuple_CheckExact(shape) && PyTuple_Size(shape) == 2 &&
        read_sizes(PyTuple_GetItem(shape, 0), max_grid, sizes) &&
        read_sizes(PyTuple_GetItem(shape, 1), max_block, sizes + 3)) {
        PyObject *plans = PyObject_GetAttr(PyTuple_GetItem(bound, 0), plans_name);
        if (!plans) return NULL;
        int launched = 0, overflow;
        const unsigned long long shared = amount == zero ? 0 : PyLong_AsLongLongAndOverflow(amount, &overflow);
        for (Py_ssize_t index = 0; !launched && index < PyList_Size(plans); ++index) {
            const Plan *plan = PyCapsule_GetPointer(PyList_GetItem(plans, index), NULL);
            launched = try_plan(plan, sizes, shared, args, count);
            if (!launched && PyErr_Occurred()) {
                if (!PyErr_ExceptionMatches(PyExc_Exception)) return Py_DecRef(plans), NULL;
                PyErr_Clear();
            }
        }
        Py_DecRef(plans);
        if (launched) return Py_IncRef(Py_None), Py_None;
    }
    return call_python(bound, args, count, names);
}

static PyObject *bind(PyObject *kernel, PyObject *shape, PyObject *shared) {
    static PyMethodDef method = {"launch", (PyCFunction)(void (*)(void))launch, METH_FASTCALL | METH_KEYWORDS, NULL};
    PyObject *bound = PyTuple_Pack(3, kernel, shape, shared);
    PyObject *function = bound ? PyCFunction_NewEx(&method, bound, NULL) : NULL;
    Py_DecRef(bound);
    return function;
}

static PyObject *subscript(PyObject *kernel, PyObject *shape) { return bind(kernel, shape, zero); }

static PyObject *bind_method(PyObject *kernel, PyObject *args) {
    PyObject *shape, *shared;
    return PyArg_ParseTuple(args, "OO!", &shape, &PyLong_Type, &shared) ? bind(kernel, shape, shared) : NULL;
}

static int parse_argument(PyObject *item, Argument *out) {
    if (!PyArg_ParseTuple(item, "COnOOIKK", &out->letter, &out->type, &out->size, &out->reader,
                          &out->probes, &out->dtype, &out->align, &out->stride))
        return 0;
    out->probe_count = PyTuple_Size(out->probes);
    out->exchange = out->letter == 'X' ? exchange_of(out->reader) : NULL;
    return 1;
}

static void free_plan(PyObject *capsule) {
    Plan *plan = PyCapsule_GetPointer(capsule, NULL);
    Py_DecRef(plan->recipe);
    PyMem_Free(plan);
}

static PyObject *make_plan(PyObject *Py_UNUSED(module), PyObject *recipe) {
    Plan *plan = PyMem_Calloc(1, sizeof *plan);
    PyObject *arguments, *capsule = plan ? PyCapsule_New(plan, NULL, free_plan) : PyErr_NoMemory();
    if (!capsule) return PyMem_Free(plan), NULL;
    Py_IncRef(plan->recipe = recipe);
    if (!PyArg_ParseTuple(recipe, "OOO!KKKKiKp", &plan->function, &plan->stream, &PyTuple_Type,
                          &arguments, &plan->launch, &plan->current, &plan->handle, &plan->token,
                          &plan->device, &plan->max_threads, &plan->amd))
        return Py_DecRef(capsule), NULL;
    Py_ssize_t count = PyTuple_Size(arguments), bytes = 0;
    for (Py_ssize_t index = 0; index < count && index < MAX_ARGUMENTS; ++index) {
        Argument *argument = &plan->arguments[index];
        if (!parse_argument(PyTuple_GetItem(arguments, index), argument)) return Py_DecRef(capsule), NULL;
        if (argument->exchange) plan->exchange = argument->exchange;
        bytes += argument->size + 7;
    }
    plan->count = count <= MAX_ARGUMENTS && bytes <= MAX_BYTES ? count : -1;
    return capsule;
}

static PyObject *can_exchange(PyObject *Py_UNUSED(module), PyObject *capsule) {
    return PyBool_FromLong(exchange_of(capsule) != NULL);
}

PyMODINIT_FUNC PyInit__native(void) {
    static PyMethodDef methods[] = {{"_bind", bind_method, METH_VARARGS, NULL}, {NULL}};
    static PyType_Slot slots[] = {{Py_mp_subscript, subscript}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec type = {"_native.Subscript", 0, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    static PyMethodDef functions[] = {
        {"plan", make_plan, METH_O, NULL}, {"can_exchange", can_exchange, METH_O, NULL}, {NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, functions};
    plans_name = PyUnicode_InternFromString("_plans");
    call_name = PyUnicode_InternFromString("_call");
    nbytes_name = PyUnicode_InternFromString("nbytes");
    limit_name = PyUnicode_InternFromString("shared_limit");
    zero = PyLong_FromLong(0);
    PyObject *module = PyErr_Occurred() ? NULL : PyModule_Create(&definition);
    if (module && PyModule_AddObject(module, "Subscript", PyType_FromSpec(&type)) < 0)
        return Py_DecRef(module), NULL;
    return module;
}
