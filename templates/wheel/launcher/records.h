/* Reads the records that native/plans.py makes, by their attributes' names.
 *
 * After a failure these do nothing, and the caller looks for an exception once, at the end. */
#pragma once

#include "python.h"

enum { MAX_NAMES = 2 };

/* Reads something from an object: by a C method that takes no arguments, by a chain of attributes,
 * or by any callable. Or it calls a function with no arguments. With none of these it is absent, and
 * gives the object itself. */
typedef struct {
    PyCFunction method;
    PyObject *names[MAX_NAMES];
    PyObject *callable;
    PyObject *function;
    PyObject *owner; /* if set, it takes the object's place for the method or the attributes */
} Getter;

/* The exceptions that send a call to the checked path. Any other, such as a signal handler's, is the caller's. */
static PyObject *refusals;

/* For what runs seldom. It keeps the library small, and the fast paths close together. */
#define COLD __attribute__((cold, noinline))

/* A borrowed reference, which the record keeps alive. */
static COLD PyObject *field(PyObject *record, const char *name) {
    PyObject *value = PyErr_Occurred() ? NULL : PyObject_GetAttrString(record, name);
    Py_DecRef(value);
    return value ? value : Py_None;
}

/* NULL stands for None. */
static COLD PyObject *optional_field(PyObject *record, const char *name) {
    PyObject *value = field(record, name);
    return value == Py_None ? NULL : value;
}

static COLD uint64_t number_field(PyObject *record, const char *name) {
    PyObject *value = field(record, name);
    return PyErr_Occurred() ? 0 : PyLong_AsUnsignedLongLongMask(value);
}

static COLD Py_ssize_t length_of(PyObject *tuple) { return PyErr_Occurred() ? 0 : PyTuple_Size(tuple); }

/* Reads a tuple of records into new memory. That is never freed: plans last as long as the process. */
static COLD void *list_field(PyObject *record, const char *name, Py_ssize_t *count, size_t size,
                        void (*read_item)(PyObject *, void *)) {
    PyObject *tuple = field(record, name);
    *count = length_of(tuple);
    char *items = *count > 0 ? PyMem_Calloc(*count, size) : NULL;
    if (*count > 0 && !items) PyErr_NoMemory();
    for (Py_ssize_t index = 0; items && index < *count; ++index)
        read_item(PyTuple_GetItem(tuple, index), items + index * size);
    return items;
}

static COLD Getter getter_field(PyObject *record, const char *name) {
    PyObject *source = field(record, name);
    PyObject *names = field(source, "names");
    Getter getter = {.method = (PyCFunction)number_field(source, "method"), .callable = optional_field(source, "callable")};
    getter.function = optional_field(source, "function");
    getter.owner = optional_field(source, "owner");
    for (Py_ssize_t index = 0; index < length_of(names) && index < MAX_NAMES; ++index)
        getter.names[index] = PyTuple_GetItem(names, index);
    return getter;
}

static int is_present(const Getter *getter) { return getter->method || getter->names[0] || getter->callable || getter->function; }

static PyObject *get(const Getter *getter, PyObject *value) {
    if (getter->method) return getter->method(getter->owner ? getter->owner : value, NULL);
    if (getter->function) return PyObject_CallNoArgs(getter->function);
    if (getter->callable) return PyObject_CallFunctionObjArgs(getter->callable, value, NULL);
    if (!getter->names[0]) return new_reference(value);
    PyObject *first = PyObject_GetAttr(getter->owner ? getter->owner : value, getter->names[0]);
    if (!first || !getter->names[1]) return first;
    PyObject *second = PyObject_GetAttr(first, getter->names[1]);
    Py_DecRef(first);
    return second;
}

/* These two consume their first argument, which may be NULL. */

static int take_unsigned(PyObject *number, uint64_t *out) {
    if (!number) return 0;
    *out = PyLong_AsSize_t(number); /* which is quicker than PyLong_AsUnsignedLongLong */
    Py_DecRef(number);
    return *out != (uint64_t)-1 || !PyErr_Occurred();
}

static int take_equal(PyObject *found, PyObject *expected) {
    if (!found) return 0;
    const int is_equal = found == expected || PyObject_RichCompareBool(found, expected, Py_EQ) == 1;
    Py_DecRef(found);
    return is_equal;
}

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "the launcher is for 64-bit systems");

static int clear_refusal(void) {
    if (!PyErr_Occurred()) return 1;
    if (!PyErr_ExceptionMatches(refusals)) return 0;
    PyErr_Clear();
    return 1;
}
