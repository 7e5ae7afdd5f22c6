/* The fast paths of fast.py and structs.py in C, against Python's stable ABI.
 *
 * A plan takes only arguments of the types that it was made from, and tests them again. Whatever no
 * plan takes goes to the kernel's dispatcher, so both launchers give the same messages.
 *
 * In all these files, a function that returns int gives 1 if it took its input. Otherwise an
 * exception may be set. */
#include "fields.h"
#include "plans.h"

/* Vectorcall joined the stable ABI in 3.12, and 3.10 and 3.11 have it with the same values. */
#define HAVE_VECTORCALL (1UL << 11)
#define ARGUMENT_COUNT(flags) ((Py_ssize_t)((flags) << 1 >> 1))

/* The base class of a kernel. A module's kernels last as long as the process, and so do plans. */
typedef struct {
    PyObject_HEAD
    Plan *plans;
    PyObject *dispatcher;
} Subscript;

/* What kernel[grid, block] gives. */
typedef struct {
    PyObject_HEAD
    PyObject *(*call)(PyObject *, PyObject *const *, size_t, PyObject *);
    PyObject *kernel, *shape;
} Bound;

static PyObject *subscript_type, *bound_type;
static Bound *spare;
static PyObject *entry_name;

/* Also the way in for callers that do not use vectorcall. */
static PyObject *call_dispatcher(PyObject *self, PyObject *args, PyObject *named) {
    Bound *bound = (Bound *)self;
    PyObject *entry = PyObject_GetAttr(((Subscript *)bound->kernel)->dispatcher, entry_name);
    PyObject *first = entry ? PyTuple_Pack(1, bound->shape) : NULL;
    PyObject *all = first ? PySequence_Concat(first, args) : NULL;
    PyObject *result = all ? PyObject_Call(entry, all, named) : NULL;
    Py_DecRef(entry);
    Py_DecRef(first);
    Py_DecRef(all);
    return result;
}

static PyObject *fall_back(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    PyObject *positional = PyTuple_New(count);
    PyObject *named = PyDict_New();
    int ready = positional && named;
    for (Py_ssize_t index = 0; ready && index < count; ++index) {
        Py_IncRef(args[index]);
        PyTuple_SetItem(positional, index, args[index]);
    }
    for (Py_ssize_t index = 0; ready && keywords && index < PyTuple_Size(keywords); ++index)
        ready = PyDict_SetItem(named, PyTuple_GetItem(keywords, index), args[count + index]) == 0;
    PyObject *result = ready ? call_dispatcher(self, positional, named) : NULL;
    Py_DecRef(positional);
    Py_DecRef(named);
    return result;
}

static PyObject *launch(PyObject *self, PyObject *const *args, size_t flags, PyObject *keywords) {
    Bound *bound = (Bound *)self;
    const Py_ssize_t count = ARGUMENT_COUNT(flags);
    for (Plan *plan = ((Subscript *)bound->kernel)->plans; plan && !keywords; plan = plan->next) {
        if (try_plan(plan, bound->shape, args, count)) return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
        if (!clear_refusal()) return NULL;
    }
    return fall_back(self, args, count, keywords);
}

static PyObject *subscript(PyObject *kernel, PyObject *shape) {
    /* What is replaced is let go last, because that may run any Python code. */
    PyObject *old_kernel = NULL, *old_shape = NULL, *old_spare = NULL;
    Bound *bound = spare;
    if (bound && Py_REFCNT((PyObject *)bound) == 1) { /* nobody else holds it, so it is used again */
        old_kernel = bound->kernel;
        old_shape = bound->shape;
    } else {
        bound = PyObject_New(Bound, (PyTypeObject *)bound_type);
        if (!bound) return NULL;
        bound->call = launch;
        old_spare = (PyObject *)spare;
        spare = bound;
    }
    bound->kernel = kernel;
    bound->shape = shape;
    Py_INCREF(kernel);
    Py_INCREF(shape);
    Py_INCREF((PyObject *)bound);
    Py_XDECREF(old_kernel);
    Py_XDECREF(old_shape);
    Py_XDECREF(old_spare);
    return (PyObject *)bound;
}

static void free_bound(PyObject *self) {
    PyObject *type = (PyObject *)Py_TYPE(self);
    Py_DecRef(((Bound *)self)->kernel);
    Py_DecRef(((Bound *)self)->shape);
    PyObject_Free(self);
    Py_DecRef(type);
}

/* A plan that is too large for the stack is dropped, which leaves its launches to Python. */
static PyObject *add_plan(PyObject *Py_UNUSED(module), PyObject *args) {
    Subscript *kernel;
    PyObject *record;
    if (!PyArg_ParseTuple(args, "O!O", subscript_type, &kernel, &record)) return NULL;
    Plan *plan = PyMem_Calloc(1, sizeof(Plan));
    if (!plan) return PyErr_NoMemory();
    if (!read_plan(record, plan)) {
        PyMem_Free(plan);
        return PyErr_Occurred() ? NULL : PyBool_FromLong(0);
    }
    Py_IncRef(record); /* which owns the objects that the plan points to */
    plan->next = kernel->plans;
    kernel->plans = plan;
    return PyBool_FromLong(1);
}

static PyObject *attach(PyObject *Py_UNUSED(module), PyObject *args) {
    Subscript *kernel;
    PyObject *dispatcher;
    if (!PyArg_ParseTuple(args, "O!O", subscript_type, &kernel, &dispatcher)) return NULL;
    Py_IncRef(dispatcher);
    kernel->dispatcher = dispatcher;
    Py_IncRef(Py_None);
    return Py_None;
}

static PyObject *can_exchange(PyObject *Py_UNUSED(module), PyObject *capsule) {
    return PyBool_FromLong(exchange_of(capsule) != NULL);
}

static PyObject *method_address(PyObject *Py_UNUSED(module), PyObject *method) {
    const int plain = PyCFunction_Check(method) && PyCFunction_GetFlags(method) == METH_NOARGS;
    return PyLong_FromVoidPtr(plain ? (void *)PyCFunction_GetFunction(method) : NULL);
}

static PyMethodDef functions[] = {
    {"add_plan", add_plan, METH_VARARGS, NULL},
    {"add_setter", add_setter, METH_VARARGS, NULL},
    {"attach", attach, METH_VARARGS, NULL},
    {"can_exchange", can_exchange, METH_O, NULL},
    {"method_address", method_address, METH_O, NULL},
    {"new_descriptor", new_descriptor, METH_O, NULL},
    {0},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_native", .m_size = -1, .m_methods = functions};

static PyType_Slot subscript_slots[] = {{Py_mp_subscript, subscript}, {0}};
static PyType_Spec subscript_spec = {
    .name = "_native.Subscript",
    .basicsize = sizeof(Subscript),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = subscript_slots,
};

static PyMemberDef bound_members[] = {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Bound, call), READONLY, NULL}, {0}};
static PyType_Slot bound_slots[] = {
    {Py_tp_call, call_dispatcher},
    {Py_tp_dealloc, free_bound},
    {Py_tp_members, bound_members},
    {0},
};
static PyType_Spec bound_spec = {
    .name = "_native.Launch",
    .basicsize = sizeof(Bound),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | HAVE_VECTORCALL,
    .slots = bound_slots,
};

static int intern(PyObject **out, const char *text) {
    *out = PyUnicode_InternFromString(text);
    return *out != NULL;
}

static int intern_names(void) {
    return intern(&entry_name, "entry") && intern(&bytes_name, "gpu_build_bytes") &&
           intern(&pointers_name, "gpu_build_pointers") && intern(&names.extras, "extras") &&
           intern(&names.stream, "stream") && intern(&names.shared, "shared") &&
           intern(&names.shared_limit, "shared_limit") && intern(&names.grid, "grid") && intern(&names.block, "block");
}

static int make_type(PyObject **out, PyType_Spec *spec) {
    if (!*out) *out = PyType_FromSpec(spec);
    return *out != NULL;
}

PyMODINIT_FUNC PyInit__native(void) {
    const int is_ready = intern_names() && make_type(&subscript_type, &subscript_spec) &&
                         make_type(&bound_type, &bound_spec) && make_type(&descriptor_type, &descriptor_spec);
    PyObject *module = is_ready ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddObjectRef(module, "Subscript", subscript_type) < 0) Py_CLEAR(module);
    return module;
}
