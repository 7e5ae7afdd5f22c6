// Evaluates the guards of guards.py, with which a fast path tests a value again.
#pragma once

#include "records.h"

typedef struct Guard {
  Getter getter;
  PyObject* expected;
  const struct Guard* otherwise;  // may pass in its place
} Guard;

typedef struct {
  Py_ssize_t count;
  const Guard* items;
} Guards;

static int passes(const Guard* guard, PyObject* value) {
  while (!take_equal(get(&guard->getter, value), guard->expected)) {
    guard = guard->otherwise;
    if (!guard || PyErr_Occurred()) return 0;
  }
  return 1;
}

static int passes_all(const Guards* guards, PyObject* value) {
  for (Py_ssize_t index = 0; index < guards->count; ++index) {
    if (!passes(&guards->items[index], value)) return 0;
  }
  return 1;
}

static COLD void read_guard(PyObject* record, void* out) {
  Guard* guard = out;
  guard->getter = getter_field(record, "getter");
  guard->expected = field(record, "expected");
  Py_ssize_t count;
  guard->otherwise = list_field(record, "otherwise", &count, sizeof(Guard), read_guard);
}

static COLD Guards guards_field(PyObject* record, const char* name) {
  Guards guards;
  guards.items = list_field(record, name, &guards.count, sizeof(Guard), read_guard);
  return guards;
}
