/* Tests a value against one that has passed every check, and packs it. launch_specs.py explains the ways. */
#pragma once

#include "arrays.h"
#include "lengths.h"

enum { MAX_ARRAYS = 256 };

/* In the order of WAYS in native/plans.py. */
typedef enum { ARRAY, MEMBERS, STRUCT, ENCODED, NULL_POINTER, BOOLEAN, FLOAT, DOUBLE, SIGNED, UNSIGNED } Way;

typedef struct Input {
    Way way;
    PyObject *type, *key, *encode;
    uint64_t offset, size;
    Py_ssize_t member_count;
    const struct Input *members;
    Length length;
    Array array;
} Input;

/* An array of one call. The call holds it, since another thread may take it out of its struct. */
typedef struct {
    const Input *input;
    PyObject *array;
    Memory memory;
    int is_new; /* the running operator has allocated it */
} Use;

/* One call's packet, and what must wait until that is whole. */
typedef struct {
    char *packet;
    uint64_t export_stream;
    int use_count;
    Use uses[MAX_ARRAYS];
} Packing;

/* The attributes of a struct of structs.py. */
static PyObject *bytes_name, *pointers_name;

static int pack(Packing *packing, const Input *input, PyObject *value);

static void start_packing(Packing *packing, void *packet) {
    packing->packet = packet;
    packing->export_stream = 0;
    packing->use_count = 0;
}

static void end_packing(Packing *packing) {
    for (int index = 0; index < packing->use_count; ++index) {
        const Use *use = &packing->uses[index];
        if (use->memory.capsule) release(use->memory.capsule);
        Py_DecRef(use->array);
    }
}

static int are_long_enough(const Packing *packing) {
    for (int index = 0; index < packing->use_count; ++index) {
        const Use *use = &packing->uses[index];
        const Length *length = &use->input->length;
        if (length->step_count && !is_long_enough(length, packing->packet, use->memory.before, use->memory.span)) return 0;
    }
    return 1;
}

static int put(char *out, uint64_t bits, uint64_t size) {
    /* Sizes that the compiler knows spare a call. */
    if (size == 8) memcpy(out, &bits, 8);
    else if (size == 4) memcpy(out, &bits, 4);
    else memcpy(out, &bits, size);
    return 1;
}

static int pack_array(Packing *packing, const Input *input, PyObject *value, char *out) {
    if (packing->use_count == MAX_ARRAYS) return 0;
    Use *use = &packing->uses[packing->use_count++];
    *use = (Use){.input = input, .array = new_reference(value)};
    return find_memory(&input->array, value, packing->export_stream, &use->memory) && put(out, use->memory.address, 8);
}

static int pack_members(Packing *packing, const Input *input, PyObject *value, char *out) {
    if (PyObject_Size(value) != input->member_count) return 0;
    memset(out, 0, input->size);
    for (Py_ssize_t index = 0; index < input->member_count; ++index) {
        const Input *member = &input->members[index];
        PyObject *item = PyObject_GetItem(value, member->key);
        const int is_taken = item && pack(packing, member, item);
        Py_DecRef(item);
        if (!is_taken) return 0;
    }
    return 1;
}

/* Its arrays are read again, since one may have moved or shrunk since it was set. */
static int repack_pointers(Packing *packing, const Input *input, PyObject *held) {
    for (Py_ssize_t index = 0; index < input->member_count; ++index) {
        const Input *member = &input->members[index];
        PyObject *item = PySequence_GetItem(held, index);
        int is_taken = item && type_of(item) == member->type;
        if (is_taken && member->way == ARRAY) is_taken = pack_array(packing, member, item, packing->packet + member->offset);
        Py_DecRef(item);
        if (!is_taken) return 0;
    }
    return 1;
}

static int is_bytearray_of(PyObject *bytes, uint64_t least) {
    return bytes && type_of(bytes) == bytearray_type && (uint64_t)PyByteArray_Size(bytes) >= least;
}

static int pack_struct(Packing *packing, const Input *input, PyObject *value, char *out) {
    PyObject *bytes = PyObject_GetAttr(value, bytes_name);
    const int is_whole = is_bytearray_of(bytes, input->size);
    if (is_whole) memcpy(out, PyByteArray_AsString(bytes), input->size);
    Py_DecRef(bytes);
    PyObject *held = is_whole ? PyObject_GetAttr(value, pointers_name) : NULL;
    const int is_taken = held && repack_pointers(packing, input, held);
    Py_DecRef(held);
    return is_taken;
}

static int pack_encoded(const Input *input, PyObject *value, char *out) {
    PyObject *bytes = PyObject_CallFunctionObjArgs(input->encode, value, NULL);
    if (!bytes) return 0;
    memcpy(out, PyBytes_AsString(bytes), input->size);
    Py_DecRef(bytes);
    return 1;
}

static int pack_real(Way way, PyObject *value, char *out) {
    const double number = PyFloat_AsDouble(value);
    if (number == -1 && PyErr_Occurred()) return 0;
    if (way == DOUBLE) {
        memcpy(out, &number, sizeof number);
        return 1;
    }
    const float single = (float)number;
    memcpy(out, &single, sizeof single);
    return !__builtin_isinf(single) || __builtin_isinf(number);
}

static int pack_signed(uint64_t size, PyObject *value, char *out) {
    int overflow;
    const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
    const int64_t sign = number >> (8 * size - 1);
    return !overflow && (sign == 0 || sign == -1) && put(out, number, size);
}

static int pack_unsigned(uint64_t size, PyObject *value, char *out) {
    uint64_t number;
    Py_IncRef(value);
    return take_unsigned(value, &number) && number >> (8 * size - 1) <= 1 && put(out, number, size);
}

static int pack(Packing *packing, const Input *input, PyObject *value) {
    if (type_of(value) != input->type) return 0;
    char *out = packing->packet + input->offset;
    switch (input->way) {
    case ARRAY:
        return pack_array(packing, input, value, out);
    case MEMBERS:
        return pack_members(packing, input, value, out);
    case STRUCT:
        return pack_struct(packing, input, value, out);
    case NULL_POINTER:
    case BOOLEAN:
        return put(out, value == Py_True, input->size);
    case FLOAT:
    case DOUBLE:
        return pack_real(input->way, value, out);
    case SIGNED:
        return pack_signed(input->size, value, out);
    case UNSIGNED:
        return pack_unsigned(input->size, value, out);
    default:
        return pack_encoded(input, value, out);
    }
}

static COLD void read_input(PyObject *record, void *out) {
    Input *input = out;
    input->way = number_field(record, "way");
    input->type = field(record, "type");
    input->key = field(record, "key");
    input->encode = field(record, "encode");
    input->offset = number_field(record, "offset");
    input->size = number_field(record, "size");
    input->members = list_field(record, "members", &input->member_count, sizeof(Input), read_input);
    input->length.steps = list_field(record, "steps", &input->length.step_count, sizeof(Step), read_step);
    input->length.unit = number_field(record, "unit");
    input->length.packet_size = number_field(record, "packet_size");
    input->length.fault = field(record, "fault");
    PyObject *array = optional_field(record, "array");
    if (array) read_array(array, &input->array);
}
