// A gate hands each call to the first of its cases whose guards pass, and otherwise to its fallback.
// It is the fast path of operators: native/gates.py describes it.
#pragma once

#include "bodies.h"
#include "guards.h"

typedef struct Expected {
  PyObject* type;
  Guards guards;
  Py_ssize_t item_count;
  const struct Expected* items;  // if it is null, the value's items are not tested
} Expected;

typedef struct Case {
  struct Case* next;
  Guards guards;
  Expected arguments;
  Action action;
} Case;

// It lasts as long as the process.
typedef struct {
  PyObject* fallback;
  Case* cases;
} Gate;

static int matches(const Expected* expected, PyObject* value) {
  if (type_of(value) != expected->type || !passes_all(&expected->guards, value)) return 0;
  if (!expected->items) return 1;
  if (PyObject_Size(value) != expected->item_count) return 0;
  int is_match = 1;
  for (Py_ssize_t index = 0; is_match && index < expected->item_count; ++index) {
    PyObject* item = PySequence_GetItem(value, index);
    is_match = item && matches(&expected->items[index], item);
    Py_DecRef(item);
  }
  return is_match;
}

static PyObject* call_gate(PyObject* self, PyObject* args, PyObject* named) {
  const Gate* gate = fields_of(self);
  for (Case* each = __atomic_load_n(&gate->cases, __ATOMIC_ACQUIRE); each && !named; each = each->next) {
    if (matches(&each->arguments, args) && passes_all(&each->guards, Py_None)) return act(&each->action, args);
    if (!clear_refusal()) return NULL;
  }
  return PyObject_Call(gate->fallback, args, named);
}

static PyType_Slot gate_slots[] = {{Py_tp_call, call_gate}, {0}};
static PyObject* gate_type;

static COLD PyObject* new_gate(PyObject* module, PyObject* fallback) {
  (void)module;
  PyObject* made = new_object(gate_type);
  if (made) ((Gate*)fields_of(made))->fallback = new_reference(fallback);
  return made;
}

static COLD void read_expected(PyObject* record, void* out) {
  Expected* expected = out;
  expected->type = field(record, "type");
  expected->guards = guards_field(record, "guards");
  expected->items = list_field(record, "items", &expected->item_count, sizeof(Expected), read_expected);
}

static COLD void read_case(PyObject* record, void* out) {
  Case* made = out;
  made->guards = guards_field(record, "guards");
  read_expected(field(record, "arguments"), &made->arguments);
  read_action(field(record, "action"), &made->action);
}

// Replaces the gate's cases with the record's. The old ones stay, since a call may be reading them.
static COLD PyObject* set_cases(PyObject* module, PyObject* args) {
  (void)module;
  PyObject* owner;
  PyObject* record;
  if (!PyArg_ParseTuple(args, "OO", &owner, &record)) return NULL;
  Py_ssize_t count;
  Case* cases = list_field(record, "cases", &count, sizeof(Case), read_case);
  if (PyErr_Occurred()) return NULL;
  for (Py_ssize_t index = 1; index < count; ++index) cases[index - 1].next = &cases[index];
  Py_IncRef(record);  // which owns the objects that the cases point to
  __atomic_store_n(&((Gate*)fields_of(owner))->cases, cases, __ATOMIC_RELEASE);
  return new_reference(Py_None);
}
