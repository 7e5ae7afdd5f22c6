// What a launch owes to the arrays that its kernel writes. The checked path does it in arguments.py.
#pragma once

#include "inputs.h"

// The attributes of `running` in arguments.py, and of a Call of frameworks/rules.py.
static PyObject* inputs_name;
static PyObject* call_name;
static PyObject* allocated_name;
static PyObject* definition_name;
static PyObject* args_name;
static PyObject* outer_name;

static int is_among(PyObject* value, PyObject* tuple) {
  const Py_ssize_t count = PyTuple_Size(tuple);
  for (Py_ssize_t index = 0; index < count; ++index) {
    if (PyTuple_GetItem(tuple, index) == value) return 1;
  }
  return 0;
}

static int is_allocated(PyObject* array, PyObject* allocated) {
  for (Py_ssize_t index = PyObject_Size(allocated) - 1; index >= 0; --index) {
    uint64_t id;
    if (take_unsigned(PySequence_GetItem(allocated, index), &id) && id == (uintptr_t)array) return 1;
  }
  return 0;
}

// Returns whether each running body, from this call outwards, has allocated the array or was given it.
static int has_known_origin(PyObject* array, PyObject* call) {
  if (call == Py_None) return 1;
  PyObject* allocated = PyObject_GetAttr(call, allocated_name);
  if (!allocated) return 0;
  int is_known = allocated == Py_None || is_allocated(array, allocated);
  Py_DecRef(allocated);
  if (is_known) return 1;
  PyObject* args = PyObject_GetAttr(call, args_name);
  PyObject* outer = args ? PyObject_GetAttr(call, outer_name) : NULL;
  is_known = outer && is_among(array, args) && has_known_origin(array, outer);
  Py_DecRef(args);
  Py_DecRef(outer);
  return is_known;
}

// Returns 0 if the kernel might write to an input of the operator that this thread is running, or if
// the thread's launches are observed. launch_capture.py then keeps the inputs in a subclass of tuple.
static int may_launch(PyObject* running, const Packing* packing) {
  PyObject* inputs = PyObject_GetAttr(running, inputs_name);
  if (!inputs) return 0;
  // Without inputs there is nothing to protect, which spares a plain launch the second attribute.
  const int is_tuple = type_of(inputs) == tuple_type;
  PyObject* call = is_tuple && PyTuple_Size(inputs) ? PyObject_GetAttr(running, call_name) : new_reference(Py_None);
  int is_allowed = is_tuple && call;
  for (int index = 0; is_allowed && index < packing->use_count; ++index) {
    const Use* use = &packing->uses[index];
    if (use->input->array.is_written) is_allowed = !is_among(use->array, inputs) && has_known_origin(use->array, call);
  }
  Py_DecRef(inputs);
  Py_DecRef(call);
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
