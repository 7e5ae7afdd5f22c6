/* Reads the records that native/plans.py makes, by their attributes' names.
 *
 * After a failure these do nothing, and the caller looks for an exception once, at the end. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#include <Python.h>
#include <stddef.h>
#include <stdint.h>
#include <structmember.h>

enum { MAX_NAMES = 2 };

/* Reads something from an object: by a C method that takes no arguments, by a chain of attributes,
 * or by any callable. With none of these it is absent. */
typedef struct {
    PyCFunction method;
    PyObject *names[MAX_NAMES];
    PyObject *callable;
} Getter;

/* A borrowed reference, which the record keeps alive. */
static PyObject *field(PyObject *record, const char *name) {
    PyObject *value = PyErr_Occurred() ? NULL : PyObject_GetAttrString(record, name);
    Py_DecRef(value);
    return value ? value : Py_None;
}

/* NULL stands for None. */
static PyObject *optional_field(PyObject *record, const char *name) {
    PyObject *value = field(record, name);
    return value == Py_None ? NULL : value;
}

static uint64_t number_field(PyObject *record, const char *name) {
    PyObject *value = field(record, name);
    return PyErr_Occurred() ? 0 : PyLong_AsUnsignedLongLongMask(value);
}

static Py_ssize_t length_of(PyObject *tuple) { return PyErr_Occurred() ? 0 : PyTuple_Size(tuple); }

/* The position in `choices` of the field's text. */
static int choice_field(PyObject *record, const char *name, const char *const *choices, int count) {
    PyObject *text = field(record, name);
    for (int index = 0; index < count && !PyErr_Occurred(); ++index)
        if (PyUnicode_CompareWithASCIIString(text, choices[index]) == 0) return index;
    if (!PyErr_Occurred()) PyErr_Format(PyExc_SystemError, "a plan has the unknown %s %R", name, text);
    return 0;
}

/* Reads a tuple of records into new memory. That is never freed: plans last as long as the process. */
static void *list_field(PyObject *record, const char *name, Py_ssize_t *count, size_t size,
                        void (*read_item)(PyObject *, void *)) {
    PyObject *tuple = field(record, name);
    *count = length_of(tuple);
    char *items = *count > 0 ? PyMem_Calloc(*count, size) : NULL;
    if (*count > 0 && !items) PyErr_NoMemory();
    for (Py_ssize_t index = 0; items && index < *count; ++index)
        read_item(PyTuple_GetItem(tuple, index), items + index * size);
    return items;
}

static Getter getter_field(PyObject *record, const char *name) {
    PyObject *source = field(record, name);
    PyObject *names = field(source, "names");
    Getter getter = {.method = (PyCFunction)number_field(source, "method"), .callable = optional_field(source, "callable")};
    for (Py_ssize_t index = 0; index < length_of(names) && index < MAX_NAMES; ++index)
        getter.names[index] = PyTuple_GetItem(names, index);
    return getter;
}

static int is_present(const Getter *getter) { return getter->method || getter->names[0] || getter->callable; }

static PyObject *get(const Getter *getter, PyObject *value) {
    if (getter->method) return getter->method(value, NULL);
    if (getter->callable) return PyObject_CallFunctionObjArgs(getter->callable, value, NULL);
    PyObject *first = PyObject_GetAttr(value, getter->names[0]);
    if (!first || !getter->names[1]) return first;
    PyObject *second = PyObject_GetAttr(first, getter->names[1]);
    Py_DECREF(first);
    return second;
}

/* These two consume their first argument, which may be NULL. */

static int take_unsigned(PyObject *number, uint64_t *out) {
    if (!number) return 0;
    *out = PyLong_AsUnsignedLong(number); /* which is quicker than its long long twin */
    Py_DECREF(number);
    return *out != (uint64_t)-1 || !PyErr_Occurred();
}

static int take_equal(PyObject *found, PyObject *expected) {
    if (!found) return 0;
    const int is_equal = found == expected || PyObject_RichCompareBool(found, expected, Py_EQ) == 1;
    Py_DECREF(found);
    return is_equal;
}

_Static_assert(sizeof(long) == sizeof(uint64_t), "a long must hold an address");

/* What guards.py catches too. Any other exception, such as a signal handler's, is the caller's. */
static int clear_refusal(void) {
    if (!PyErr_Occurred()) return 1;
    PyObject *const refusals[] = {PyExc_TypeError, PyExc_ValueError, PyExc_ArithmeticError, PyExc_LookupError,
                                  PyExc_RuntimeError, PyExc_BufferError};
    for (size_t index = 0; index < sizeof refusals / sizeof *refusals; ++index) {
        if (PyErr_ExceptionMatches(refusals[index])) {
            PyErr_Clear();
            return 1;
        }
    }
    return 0;
}
