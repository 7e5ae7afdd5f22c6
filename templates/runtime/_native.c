/* The fast path of fast.py in C, against Python's stable ABI.
 *
 * A plan repeats a launch that has passed every check in Python. It takes only arguments of the
 * same types and tests them again. Whatever no plan takes goes to the kernel's Python path, so
 * both launchers give the same messages. */
#define Py_LIMITED_API 0x030A0000
#include <Python.h>
#include <stddef.h>
#include <stdint.h>
#include <structmember.h>

enum { MAX_ARGUMENTS = 64, MAX_BYTES = 4096, MAX_PROBES = 8, DL_CUDA = 2, DL_ROCM = 10 };

/* Vectorcall joined the stable ABI in 3.12, and 3.10 and 3.11 have it with the same values. */
#define HAVE_VECTORCALL (1UL << 11)
#define ARGUMENT_COUNT(flags) ((Py_ssize_t)((flags) << 1 >> 1))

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

/* Reads something from an array: a C method that takes no arguments, or else any callable. */
typedef struct {
    PyCFunction method;
    PyObject *callable;
} Getter;

typedef struct {
    int letter; /* the struct module's, or X: exchange, A: attributes, E: encode, 0: null */
    unsigned dtype;
    PyObject *type;
    Py_ssize_t size, probe_count;
    unsigned long long align, stride;
    unsigned long long impl_at, keys_at, keys; /* see _dispatch_keys in plans.py */
    const Exchange *exchange;
    Getter reader;
    struct {
        Getter getter;
        PyObject *expected;
    } probes[MAX_PROBES];
} Argument;

/* cuLaunchKernel and hipModuleLaunchKernel have the same signature. */
typedef int (*Launch)(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                      unsigned shared, void *stream, void **params, void **extra);

typedef struct Plan {
    struct Plan *next;
    PyObject *recipe; /* owns every object below */
    PyObject *function, *stream, *shape_type;
    unsigned long long launch, current, handle, max_threads;
    int device, amd;
    const Exchange *exchange;
    Py_ssize_t count;
    Argument arguments[];
} Plan;

/* The base class of a kernel. A module's kernels last as long as the process, and so do plans. */
typedef struct {
    PyObject_HEAD
    Plan *plans;
} Subscript;

/* What kernel[grid, block] gives. */
typedef struct {
    PyObject_HEAD
    PyObject *(*call)(PyObject *, PyObject *const *, size_t, PyObject *);
    PyObject *kernel, *shape;
} Bound;

static PyObject *subscript_type, *bound_type;
static Bound *spare;

static PyObject *get(const Getter *getter, PyObject *value) {
    if (getter->method) return getter->method(value, NULL);
    return PyObject_CallFunctionObjArgs(getter->callable, value, NULL);
}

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
    const int known = argument->keys &&
                      *(uint64_t *)(*(char **)((char *)value + argument->impl_at) + argument->keys_at) == argument->keys;
    for (Py_ssize_t index = 0; !known && index < argument->probe_count; ++index) {
        PyObject *found = get(&argument->probes[index].getter, value), *expected = argument->probes[index].expected;
        if (!found) return 0;
        const int same = found == expected || PyObject_RichCompareBool(found, expected, Py_EQ) == 1;
        Py_DecRef(found);
        if (!same) return 0;
    }
    if (argument->exchange) {
        if (!read_exchanged(plan, argument, value, &address, &bytes)) return 0;
    } else if (!take_unsigned(get(&argument->reader, value), &address) ||
               (argument->stride > 1 && !take_unsigned(PyObject_GetAttrString(value, "nbytes"), &bytes))) {
        return 0;
    }
    *(uint64_t *)out = address;
    return address && !(address & (argument->align - 1)) && (argument->stride == 1 || bytes % argument->stride == 0);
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
        PyObject *bytes = get(&argument->reader, value);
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

static int try_plan(const Plan *plan, PyObject *shape, PyObject *const *args, Py_ssize_t count) {
    static const long max_grid[3] = {2147483647, 65535, 65535}, max_block[3] = {1024, 1024, 64};
    uint64_t storage[MAX_BYTES / 8];
    void *params[MAX_ARGUMENTS], *stream = NULL;
    unsigned long long number, shared = 0;
    unsigned sizes[6];
    int current;
    if (count != plan->count || (PyObject *)Py_TYPE(shape) != plan->shape_type) return 0;
    for (Py_ssize_t index = 0; index < count; ++index)
        if ((PyObject *)Py_TYPE(args[index]) != plan->arguments[index].type) return 0;
    if (PyTuple_CheckExact(shape)) {
        if (Py_SIZE(shape) != 2) return 0;
    } else if (PyTuple_GetItem(shape, 3) != Py_None || !take_unsigned(PySequence_GetItem(shape, 2), &shared) ||
               !take_unsigned(PyObject_GetAttrString(plan->function, "shared_limit"), &number) || shared > number) {
        return 0;
    }
    if (!read_sizes(PyTuple_GetItem(shape, 0), max_grid, sizes) ||
        !read_sizes(PyTuple_GetItem(shape, 1), max_block, sizes + 3) ||
        sizes[3] * sizes[4] * sizes[5] > plan->max_threads)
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
    /* CUDA itself refuses a function of another context than the current one. HIP may not. */
    if (plan->amd && (((int (*)(int *))plan->current)(&current) || current != plan->device ||
                      (uint64_t)sizes[0] * sizes[3] >> 32))
        return 0;
    /* A full queue blocks here, and the kernel at its head may be waiting for Python. */
    PyThreadState *state = PyEval_SaveThread();
    const int status = ((Launch)plan->launch)((void *)plan->handle, sizes[0], sizes[1], sizes[2],
                                              sizes[3], sizes[4], sizes[5], (unsigned)shared,
                                              stream, params, NULL);
    PyEval_RestoreThread(state);
    return status == 0;
}

static PyObject *call_python(Bound *bound, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    PyObject *result = NULL, *positional = PyTuple_New(count + 1), *named = PyDict_New();
    PyObject *call = positional && named ? PyObject_GetAttrString(bound->kernel, "_call") : NULL;
    int ready = call != NULL;
    for (Py_ssize_t index = 0; ready && index <= count; ++index) {
        PyObject *item = index ? args[index - 1] : bound->shape;
        Py_IncRef(item);
        PyTuple_SetItem(positional, index, item);
    }
    for (Py_ssize_t index = 0; ready && names && index < PyTuple_Size(names); ++index)
        ready = PyDict_SetItem(named, PyTuple_GetItem(names, index), args[count + index]) == 0;
    if (ready) result = PyObject_Call(call, positional, named);
    Py_DecRef(call), Py_DecRef(positional), Py_DecRef(named);
    return result;
}

/* What fast.py catches too. Any other exception, such as a signal handler's, is the caller's. */
static int is_refusal(void) {
    return PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_ValueError) ||
           PyErr_ExceptionMatches(PyExc_ArithmeticError) || PyErr_ExceptionMatches(PyExc_RuntimeError);
}

static PyObject *launch(PyObject *self, PyObject *const *args, size_t flags, PyObject *names) {
    Bound *bound = (Bound *)self;
    for (const Plan *plan = ((Subscript *)bound->kernel)->plans; plan && !names; plan = plan->next) {
        if (try_plan(plan, bound->shape, args, ARGUMENT_COUNT(flags))) return Py_IncRef(Py_None), Py_None;
        if (PyErr_Occurred() && !is_refusal()) return NULL;
        PyErr_Clear();
    }
    return call_python(bound, args, ARGUMENT_COUNT(flags), names);
}

/* For callers that do not use vectorcall. */
static PyObject *launch_from_tuple(PyObject *self, PyObject *args, PyObject *named) {
    PyObject *call = PyObject_GetAttrString(((Bound *)self)->kernel, "_call");
    PyObject *first = call ? PyTuple_Pack(1, ((Bound *)self)->shape) : NULL;
    PyObject *all = first ? PySequence_Concat(first, args) : NULL;
    PyObject *result = all ? PyObject_Call(call, all, named) : NULL;
    Py_DecRef(call), Py_DecRef(first), Py_DecRef(all);
    return result;
}

static PyObject *subscript(PyObject *kernel, PyObject *shape) {
    Bound *bound = spare;
    if (bound && Py_REFCNT((PyObject *)bound) == 1) { /* nobody else holds it, so it is used again */
        PyObject *old_kernel = bound->kernel, *old_shape = bound->shape;
        Py_INCREF((PyObject *)bound), Py_INCREF(kernel), Py_INCREF(shape);
        bound->kernel = kernel, bound->shape = shape;
        Py_DECREF(old_kernel);
        Py_DECREF(old_shape);
        return (PyObject *)bound;
    }
    if (!(bound = PyObject_New(Bound, (PyTypeObject *)bound_type))) return NULL;
    bound->call = launch;
    Py_IncRef(bound->kernel = kernel), Py_IncRef(bound->shape = shape);
    Py_DecRef((PyObject *)spare);
    Py_IncRef((PyObject *)(spare = bound));
    return (PyObject *)bound;
}

static void free_bound(PyObject *self) {
    PyObject *type = (PyObject *)Py_TYPE(self);
    Py_DecRef(((Bound *)self)->kernel), Py_DecRef(((Bound *)self)->shape);
    PyObject_Free(self);
    Py_DecRef(type);
}

static Getter getter_of(PyObject *item) {
    return (Getter){PyLong_CheckExact(item) ? (PyCFunction)PyLong_AsVoidPtr(item) : NULL, item};
}

static int parse_argument(PyObject *item, Argument *out) {
    PyObject *reader, *probes;
    if (!PyArg_ParseTuple(item, "COnOO!IKK(KKK)", &out->letter, &out->type, &out->size, &reader, &PyTuple_Type,
                          &probes, &out->dtype, &out->align, &out->stride, &out->impl_at, &out->keys_at, &out->keys))
        return 0;
    out->reader = getter_of(reader);
    out->exchange = out->letter == 'X' ? exchange_of(reader) : NULL;
    out->probe_count = PyTuple_Size(probes) / 2;
    for (Py_ssize_t index = 0; index < out->probe_count && index < MAX_PROBES; ++index) {
        out->probes[index].getter = getter_of(PyTuple_GetItem(probes, 2 * index));
        out->probes[index].expected = PyTuple_GetItem(probes, 2 * index + 1);
    }
    return out->probe_count <= MAX_PROBES;
}

/* A plan that is too large for the stack is dropped, which leaves its launches to Python. */
static PyObject *add_plan(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *kernel, *arguments;
    Plan head = {0};
    if (!PyArg_ParseTuple(args, "O!O", subscript_type, &kernel, &head.recipe) ||
        !PyArg_ParseTuple(head.recipe, "OOOO!KKKiKp", &head.function, &head.stream, &head.shape_type,
                          &PyTuple_Type, &arguments, &head.launch, &head.current, &head.handle, &head.device,
                          &head.max_threads, &head.amd))
        return NULL;
    head.count = PyTuple_Size(arguments);
    Plan *plan = PyMem_Calloc(1, sizeof head + head.count * sizeof(Argument));
    if (!plan) return PyErr_NoMemory();
    *plan = head;
    int fits = head.count <= MAX_ARGUMENTS;
    for (Py_ssize_t index = 0, bytes = 0; fits && index < head.count; ++index) {
        Argument *argument = &plan->arguments[index];
        fits = parse_argument(PyTuple_GetItem(arguments, index), argument) && (bytes += argument->size + 7) <= MAX_BYTES;
        if (argument->exchange) plan->exchange = argument->exchange;
    }
    if (fits) {
        Py_IncRef(plan->recipe);
        plan->next = ((Subscript *)kernel)->plans;
        ((Subscript *)kernel)->plans = plan;
    } else {
        PyMem_Free(plan);
    }
    return PyErr_Occurred() ? NULL : PyBool_FromLong(fits);
}

static PyObject *can_exchange(PyObject *Py_UNUSED(module), PyObject *capsule) {
    return PyBool_FromLong(exchange_of(capsule) != NULL);
}

static PyObject *method_address(PyObject *Py_UNUSED(module), PyObject *method) {
    const int plain = PyCFunction_Check(method) && PyCFunction_GetFlags(method) == METH_NOARGS;
    return PyLong_FromVoidPtr(plain ? (void *)PyCFunction_GetFunction(method) : NULL);
}

PyMODINIT_FUNC PyInit__native(void) {
    static PyType_Slot subscript_slots[] = {{Py_mp_subscript, subscript}, {0}};
    static PyType_Spec subscript_spec = {"_native.Subscript", sizeof(Subscript), 0,
                                         Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, subscript_slots};
    static PyMemberDef members[] = {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Bound, call), READONLY, NULL}, {0}};
    static PyType_Slot bound_slots[] = {
        {Py_tp_call, launch_from_tuple}, {Py_tp_dealloc, free_bound}, {Py_tp_members, members}, {0}};
    static PyType_Spec bound_spec = {"_native.Launch", sizeof(Bound), 0,
                                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | HAVE_VECTORCALL, bound_slots};
    static PyMethodDef functions[] = {{"add_plan", add_plan, METH_VARARGS, NULL},
                                      {"can_exchange", can_exchange, METH_O, NULL},
                                      {"method_address", method_address, METH_O, NULL},
                                      {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, functions, NULL, NULL, NULL, NULL};
    if (!subscript_type && !(subscript_type = PyType_FromSpec(&subscript_spec))) return NULL;
    if (!bound_type && !(bound_type = PyType_FromSpec(&bound_spec))) return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddObjectRef(module, "Subscript", subscript_type) < 0) return Py_DecRef(module), NULL;
    return module;
}
