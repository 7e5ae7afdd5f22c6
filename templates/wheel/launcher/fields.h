/* The descriptor of a struct's field. It sets values like those that structs.py has checked. */
#pragma once

#include "inputs.h"

enum { MAX_FIELD_BYTES = 256 };

typedef struct Setter {
    struct Setter *next;
    int64_t slot; /* among the struct's pointers, or -1 */
    Input input;
} Setter;

/* It lasts as long as its struct's class, and so as long as the process. */
typedef struct {
    PyObject_HEAD
    PyObject *field; /* of structs.py */
    uint64_t start;
    Setter *setters;
} Descriptor;

static int store(PyObject *target, uint64_t start, const Setter *setter, const char *data, PyObject *value) {
    PyObject *held = PyObject_GetAttr(target, pointers_name);
    PyObject *bytes = held ? PyObject_GetAttr(target, bytes_name) : NULL;
    int is_stored = is_bytearray_of(bytes, start + setter->input.size);
    if (is_stored) memcpy(PyByteArray_AsString(bytes) + start, data, setter->input.size);
    if (is_stored && setter->slot >= 0) {
        Py_INCREF(value);
        is_stored = PyList_SetItem(held, setter->slot, value) == 0;
    }
    Py_XDECREF(held);
    Py_XDECREF(bytes);
    return is_stored;
}

static int set_field(PyObject *self, PyObject *target, PyObject *value) {
    const Descriptor *descriptor = (Descriptor *)self;
    if (!value) {
        PyErr_SetString(PyExc_AttributeError, "a struct's field cannot be deleted");
        return -1;
    }
    for (const Setter *setter = descriptor->setters; setter; setter = setter->next) {
        char data[MAX_FIELD_BYTES]; /* so that a refused value changes nothing */
        Packing packing;
        start_packing(&packing, data);
        if (pack(&packing, &setter->input, value) && store(target, descriptor->start, setter, data, value)) return 0;
        if (!clear_refusal()) return -1;
    }
    PyObject *result = PyObject_CallMethod(descriptor->field, "setter", "OO", target, value);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static PyObject *get_field(PyObject *self, PyObject *target, PyObject *Py_UNUSED(type)) {
    if (!target) return Py_NewRef(self);
    return PyObject_CallMethod(((Descriptor *)self)->field, "get", "(O)", target);
}

static PyType_Slot descriptor_slots[] = {{Py_tp_descr_get, get_field}, {Py_tp_descr_set, set_field}, {0}};
static PyType_Spec descriptor_spec = {
    .name = "_native.Field",
    .basicsize = sizeof(Descriptor),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = descriptor_slots,
};
static PyObject *descriptor_type;

static PyObject *new_descriptor(PyObject *Py_UNUSED(module), PyObject *source) {
    const uint64_t start = number_field(source, "start");
    Descriptor *descriptor = PyErr_Occurred() ? NULL : PyObject_New(Descriptor, (PyTypeObject *)descriptor_type);
    if (!descriptor) return NULL;
    descriptor->field = Py_NewRef(source);
    descriptor->start = start;
    descriptor->setters = NULL;
    return (PyObject *)descriptor;
}

/* A field that is too large for the stack is left to Python. */
static PyObject *add_setter(PyObject *Py_UNUSED(module), PyObject *args) {
    Descriptor *descriptor;
    PyObject *record;
    long slot;
    if (!PyArg_ParseTuple(args, "O!Ol", descriptor_type, &descriptor, &record, &slot)) return NULL;
    Setter *setter = PyMem_Calloc(1, sizeof(Setter));
    if (!setter) return PyErr_NoMemory();
    setter->slot = slot;
    read_input(record, &setter->input);
    if (PyErr_Occurred() || setter->input.size > MAX_FIELD_BYTES) {
        PyMem_Free(setter);
        return PyErr_Occurred() ? NULL : PyBool_FromLong(0);
    }
    Py_INCREF(record); /* which owns the objects that the setter points to */
    setter->next = descriptor->setters;
    descriptor->setters = setter;
    return PyBool_FromLong(1);
}
