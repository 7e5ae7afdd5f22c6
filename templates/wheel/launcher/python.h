// What the launcher uses of Python, in place of Python.h.
//
// The library imports no symbol. The shim hands over the address of each function, and the size of an
// object's header, which is larger without the GIL. So one file serves every release and build of Python.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "freestanding.h"

typedef ptrdiff_t Py_ssize_t;
typedef struct PyObject PyObject;
typedef struct PyTypeObject PyTypeObject;
typedef struct PyThreadState PyThreadState;
typedef struct PyInterpreterState PyInterpreterState;
typedef PyObject* (*PyCFunction)(PyObject*, PyObject*);

typedef struct {
  const char* ml_name;
  PyCFunction ml_meth;
  int ml_flags;
  const char* ml_doc;
} PyMethodDef;

typedef struct {
  const char* name;
  int type;
  Py_ssize_t offset;
  int flags;
  const char* doc;
} PyMemberDef;

typedef struct {
  int slot;
  void* pfunc;
} PyType_Slot;

typedef struct {
  const char* name;
  int basicsize;
  int itemsize;
  unsigned flags;
  PyType_Slot* slots;
} PyType_Spec;

typedef struct {
  void* buf;
  PyObject* obj;
  Py_ssize_t len;
  Py_ssize_t itemsize;
  int readonly;
  int ndim;
  char* format;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  Py_ssize_t* suboffsets;
  void* internal;
} Py_buffer;

enum {
  METH_VARARGS = 1,
  METH_O = 8,
  PyBUF_STRIDES = 0x18,
  Py_EQ = 2,
  Py_TPFLAGS_DISALLOW_INSTANTIATION = 1 << 7,
  Py_TPFLAGS_BASETYPE = 1 << 10,
  Py_TPFLAGS_HAVE_VECTORCALL = 1 << 11,
  Py_mp_subscript = 5,
  Py_tp_call = 50,
  Py_tp_dealloc = 52,
  Py_tp_descr_get = 54,
  Py_tp_descr_set = 55,
  Py_tp_members = 72,
  READONLY = 1,
  T_PYSSIZET = 19,
};

#define FUNCTION(result, name, parameters) static result(*name) parameters;
#include "python_functions.h"
#undef FUNCTION

static size_t header_size;
static PyObject* Py_None;
static PyObject* Py_True;
static PyObject* tuple_type;
static PyObject* bytearray_type;

// Returns the fields of an object of one of the launcher's types.
static inline void* fields_of(PyObject* object) { return (char*)object + header_size; }

// An object's type is the last word of its header. The shim has checked that.
static inline PyObject* type_of(PyObject* object) { return ((PyObject**)fields_of(object))[-1]; }

static inline PyObject* new_reference(PyObject* object) {
  Py_IncRef(object);
  return object;
}

static inline PyObject* new_object(PyObject* type) { return PyType_GenericAlloc((PyTypeObject*)type, 0); }

static PyObject* new_type(const char* name, size_t field_bytes, unsigned flags, PyType_Slot* slots) {
  PyType_Spec spec = {.name = name, .basicsize = (int)(header_size + field_bytes), .flags = flags, .slots = slots};
  return PyType_FromSpec(&spec);
}

// Lets go of an object while an exception may be set. Its destructor may run Python code.
static void release(PyObject* object) {
  if (!PyErr_Occurred()) {
    Py_DecRef(object);
    return;
  }
  PyObject* type;
  PyObject* error;
  PyObject* traceback;
  PyErr_Fetch(&type, &error, &traceback);
  Py_DecRef(object);
  PyErr_Restore(type, error, traceback);
}
