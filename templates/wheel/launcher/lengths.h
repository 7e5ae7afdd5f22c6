/* The stack machine of lengths.py, in 64 bits. What does not fit them is left to Python. */
#pragma once

#include "records.h"

enum { MAX_STACK = 32 };

/* In the order of STEP_KINDS in native/plans.py. */
typedef enum { NUMBER, READ, ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, MIN, MAX } StepKind;

typedef struct {
    StepKind kind;
    int64_t number; /* or the offset to read at */
    uint64_t size, is_signed;
} Step;

typedef struct {
    Py_ssize_t step_count;
    const Step *steps;
    uint64_t unit; /* the bytes of one element */
    uint64_t packet_size;
    PyObject *fault;
} Length;

static int read_operand(const Step *step, const char *packet, int64_t *out) {
    uint64_t bits; /* a packet has eight bytes to spare after any operand */
    memcpy(&bits, packet + step->number, sizeof bits);
    const unsigned unused = 64 - 8 * step->size;
    *out = step->is_signed ? (int64_t)(bits << unused) >> unused : (int64_t)(bits << unused >> unused);
    return step->is_signed || *out >= 0;
}

static int operate(StepKind kind, int64_t a, int64_t b, int64_t *out) {
    switch (kind) {
    case ADD:
        return !__builtin_add_overflow(a, b, out);
    case SUBTRACT:
        return !__builtin_sub_overflow(a, b, out);
    case MULTIPLY:
        return !__builtin_mul_overflow(a, b, out);
    case MIN:
        *out = a < b ? a : b;
        return 1;
    case MAX:
        *out = a > b ? a : b;
        return 1;
    default:
        if (b == 0 || a == INT64_MIN) return 0;
        *out = kind == DIVIDE ? a / b : a % b;
        return 1;
    }
}

/* Only Python has the rules for negative numbers and reversed arrays. */
static COLD int has_no_fault(const Length *length, const char *packet, uint64_t before, uint64_t span) {
    PyObject *bytes = PyBytes_FromStringAndSize(packet, (Py_ssize_t)length->packet_size);
    PyObject *fault = bytes ? PyObject_CallFunction(length->fault, "OKK", bytes, before, span) : NULL;
    const int is_empty = fault && PyObject_Not(fault) == 1;
    Py_DecRef(bytes);
    Py_DecRef(fault);
    return is_empty;
}

static int is_long_enough(const Length *length, const char *packet, uint64_t before, uint64_t span) {
    if (before) return has_no_fault(length, packet, before, span);
    int64_t stack[MAX_STACK];
    int depth = 0;
    for (Py_ssize_t index = 0; index < length->step_count; ++index) {
        const Step *step = &length->steps[index];
        if (depth == MAX_STACK) return 0;
        if (step->kind == NUMBER) {
            stack[depth++] = step->number;
        } else if (step->kind == READ) {
            if (!read_operand(step, packet, &stack[depth++])) return 0;
        } else {
            --depth;
            if (!operate(step->kind, stack[depth - 1], stack[depth], &stack[depth - 1])) return 0;
            continue;
        }
        if (stack[depth - 1] < 0) return has_no_fault(length, packet, before, span);
    }
    uint64_t needed;
    return stack[0] <= 0 || (!__builtin_mul_overflow((uint64_t)stack[0], length->unit, &needed) && needed <= span);
}

static COLD void read_step(PyObject *record, void *out) {
    Step *step = out;
    step->kind = number_field(record, "kind");
    step->number = (int64_t)number_field(record, "number");
    step->size = number_field(record, "size");
    step->is_signed = number_field(record, "is_signed");
}
