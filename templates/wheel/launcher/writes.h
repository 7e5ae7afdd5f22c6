// What a launch owes to the arrays that its kernel writes. The checked path does it in arguments.py.
#pragma once

#include "inputs.h"

static PyObject* inputs_name;

static int is_among(PyObject* value, PyObject* tuple) {
  const Py_ssize_t count = PyTuple_Size(tuple);
  for (Py_ssize_t index = 0; index < count; ++index) {
    if (PyTuple_GetItem(tuple, index) == value) return 1;
  }
  return 0;
}

// Returns 0 if the kernel would write to an input of the operator that this thread is running.
static int may_write(PyObject* running, const Packing* packing) {
  if (!running) return 1;
  PyObject* inputs = PyObject_GetAttr(running, inputs_name);
  int is_allowed = inputs && type_of(inputs) == tuple_type;
  for (int index = 0; is_allowed && index < packing->use_count; ++index) {
    const Use* use = &packing->uses[index];
    is_allowed = !use->input->array.is_written || !is_among(use->array, inputs);
  }
  Py_DecRef(inputs);
  return is_allowed;
}

// Tells each written array's library, as PyTorch's versions need.
static int note_writes(const Packing* packing) {
  for (int index = 0; index < packing->use_count; ++index) {
    const Use* use = &packing->uses[index];
    PyObject* note = use->input->array.note_writes;
    if (!note) continue;
    PyObject* arrays = PyTuple_New(1);
    if (!arrays) return 0;
    PyTuple_SetItem(arrays, 0, new_reference(use->array));
    PyObject* result = PyObject_CallFunctionObjArgs(note, arrays, NULL);
    Py_DecRef(arrays);
    Py_DecRef(result);
    if (!result) return 0;
  }
  return 1;
}
