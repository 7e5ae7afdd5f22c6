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
    PyObject *field; /* of structs.py */
    uint64_t start;
    Setter *setters;
} Descriptor;

static int store(PyObject *target, uint64_t start, const Setter *setter, const char *data, PyObject *value) {
    PyObject *held = PyObject_GetAttr(target, pointers_name);
    PyObject *bytes = held ? PyObject_GetAttr(target, bytes_name) : NULL;
    int is_stored = is_bytearray_of(bytes, start + setter->input.size);
    if (is_stored) memcpy(PyByteArray_AsString(bytes) + start, data, setter->input.size);
    if (is_stored && setter->slot >= 0) is_stored = PySequence_SetItem(held, setter->slot, value) == 0;
    Py_DecRef(held);
    Py_DecRef(bytes);
    return is_stored;
}

static int set_field(PyObject *self, PyObject *target, PyObject *value) {
    const Descriptor *descriptor = fields_of(self);
    if (!value) return take_equal(PyObject_CallMethod(descriptor->field, "delete", "(O)", target), Py_None) ? 0 : -1;
    for (const Setter *setter = __atomic_load_n(&descriptor->setters, __ATOMIC_ACQUIRE); setter; setter = setter->next) {
        char data[MAX_FIELD_BYTES]; /* so that a refused value changes nothing */
        Packing packing;
        start_packing(&packing, data);
        const int is_set = pack(&packing, &setter->input, value) && store(target, descriptor->start, setter, data, value);
        end_packing(&packing);
        if (is_set) return 0;
        if (!clear_refusal()) return -1;
    }
    PyObject *result = PyObject_CallMethod(descriptor->field, "set", "OO", target, value);
    Py_DecRef(result);
    return result ? 0 : -1;
}

static PyObject *get_field(PyObject *self, PyObject *target, PyObject *type) {
    if (!target) return new_reference(self);
    return PyObject_CallMethod(((Descriptor *)fields_of(self))->field, "get", "(O)", target);
}

static PyType_Slot descriptor_slots[] = {{Py_tp_descr_get, get_field}, {Py_tp_descr_set, set_field}, {0}};
static PyObject *descriptor_type;

static COLD PyObject *new_descriptor(PyObject *module, PyObject *source) {
    const uint64_t start = number_field(source, "start");
    PyObject *made = PyErr_Occurred() ? NULL : new_object(descriptor_type);
    if (!made) return NULL;
    *(Descriptor *)fields_of(made) = (Descriptor){.field = new_reference(source), .start = start};
    return made;
}

/* A field that is too large for the stack is left to Python. The caller holds the module's lock. */
static COLD PyObject *add_setter(PyObject *module, PyObject *args) {
    PyObject *owner, *record;
    int slot;
    if (!PyArg_ParseTuple(args, "OOi", &owner, &record, &slot)) return NULL;
    Setter *setter = PyMem_Calloc(1, sizeof(Setter));
    if (!setter) return PyErr_NoMemory();
    setter->slot = slot;
    read_input(record, &setter->input);
    if (PyErr_Occurred()) return NULL;
    if (setter->input.size > MAX_FIELD_BYTES) return PyBool_FromLong(0);
    Py_IncRef(record); /* which owns the objects that the setter points to */
    Descriptor *descriptor = fields_of(owner);
    setter->next = descriptor->setters;
    __atomic_store_n(&descriptor->setters, setter, __ATOMIC_RELEASE);
    return PyBool_FromLong(1);
}
