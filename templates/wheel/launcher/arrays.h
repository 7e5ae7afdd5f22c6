/* Tests an array against one that has passed every check, and finds its memory. */
#pragma once

#include "guards.h"

/* DLPack 1.x: a tensor, an exported one, and the table of its C exchange API. */
typedef struct {
    char *data;
    int32_t device_type, device_id, rank;
    uint32_t element_type;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} Tensor;

typedef struct {
    uint32_t major, minor;
    void *manager, *deleter;
    uint64_t flags;
    Tensor tensor;
} Versioned;

enum { READ_ONLY = 1, COPIED = 2 };

typedef struct {
    uint32_t major, minor;
    void *older, *allocate, *to_managed, *from_managed;
    int (*view)(void *object, Tensor *out);
    int (*current_stream)(int device_type, int32_t device_id, void **out);
} Exchange;

/* native/plans.py explains these fields. */
typedef struct {
    Guards guards, state_guards;
    const Exchange *exchange;
    PyObject *export, *has_memory;
    Getter note_writes, address, size, is_dense, measure;
    uint64_t element_type, item_size, device_type, device, low_address;
    uint64_t align, stride, is_strided, is_written, is_buffer;
} Array;

typedef struct {
    uint64_t address;
    uint64_t size; /* the bytes of its elements */
    uint64_t span; /* the same with the gaps between them */
    uint64_t before; /* the part of the span that lies before the address */
    PyObject *capsule; /* which the caller must let go of */
} Memory;

static const Exchange *exchange_of(PyObject *capsule) {
    if (!PyCapsule_IsValid(capsule, "dlpack_exchange_api")) return NULL;
    const Exchange *exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    return exchange->major == 1 && exchange->view && exchange->current_stream ? exchange : NULL;
}

/* The strides are in units of `step` bytes, and none means a dense array. */
static int lay_out(const Array *array, int rank, const int64_t *shape, const int64_t *strides, int64_t step, Memory *memory) {
    const uint64_t align = array->align < array->item_size ? array->align : array->item_size;
    int64_t size = array->item_size;
    uint64_t reach = 0;
    uint64_t before = 0;
    int is_dense = 1;
    for (int axis = rank - 1; axis >= 0; --axis) {
        const int64_t length = shape[axis];
        const int64_t stride = strides ? strides[axis] * step : size;
        if (length != 1 && stride != size) {
            is_dense = 0;
            if (stride % (int64_t)align) return 0;
        }
        reach += (stride < 0 ? -stride : stride) * (length - 1);
        if (stride < 0) before -= stride * (length - 1);
        size *= length;
    }
    memory->size = size;
    memory->span = size ? reach + array->item_size : 0;
    memory->before = size ? before : 0;
    return is_dense || array->is_strided;
}

static int from_tensor(const Array *array, const Tensor *tensor, Memory *memory) {
    if (!tensor->data || tensor->element_type != array->element_type) return 0;
    memory->address = (uintptr_t)tensor->data + tensor->byte_offset;
    return lay_out(array, tensor->rank, tensor->shape, tensor->strides, array->item_size, memory);
}

/* The guards have tested the element type, and the array owns the memory. */
static int by_buffer(const Array *array, PyObject *value, Memory *memory) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(value, &buffer, PyBUF_STRIDES)) return 0;
    memory->address = (uintptr_t)buffer.buf;
    const int is_taken = !(buffer.readonly && array->is_written) &&
                         lay_out(array, buffer.ndim, (int64_t *)buffer.shape, (int64_t *)buffer.strides, 1, memory);
    PyBuffer_Release(&buffer);
    return is_taken;
}

static int by_exchange(const Array *array, PyObject *value, Memory *memory) {
    Tensor tensor;
    if (array->exchange->view(value, &tensor)) return 0;
    if (tensor.device_type != (int)array->device_type || tensor.device_id != (int)array->device) return 0;
    return from_tensor(array, &tensor, memory);
}

static int by_export(const Array *array, PyObject *value, uint64_t stream, Memory *memory) {
    PyObject *capsule = PyObject_CallFunction(array->export, "OK", value, stream);
    if (!capsule) return 0;
    memory->capsule = capsule;
    const Tensor *tensor;
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        const Versioned *exported = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        const uint64_t forbidden = array->is_written ? COPIED | READ_ONLY : COPIED;
        if (exported->major != 1 || exported->flags & forbidden) return 0;
        tensor = &exported->tensor;
    } else {
        tensor = PyCapsule_GetPointer(capsule, "dltensor");
    }
    return tensor && from_tensor(array, tensor, memory);
}

static COLD int take_extent(PyObject *pair, Memory *memory) {
    const int is_read = pair && take_unsigned(PySequence_GetItem(pair, 0), &memory->before) &&
                        take_unsigned(PySequence_GetItem(pair, 1), &memory->span);
    Py_DecRef(pair);
    return is_read;
}

static int by_getters(const Array *array, PyObject *value, Memory *memory) {
    if (!take_unsigned(get(&array->address, value), &memory->address)) return 0;
    if (is_present(&array->size) && !take_unsigned(get(&array->size, value), &memory->size)) return 0;
    memory->span = memory->size;
    if (!is_present(&array->is_dense) || take_equal(get(&array->is_dense, value), Py_True)) return 1;
    return array->is_strided && !PyErr_Occurred() && take_extent(get(&array->measure, value), memory);
}

/* `stream` is the one that an export is for. `memory` starts zeroed. */
static int find_memory(const Array *array, PyObject *value, uint64_t stream, Memory *memory) {
    if (!passes_all(&array->guards, value)) return 0;
    int is_found;
    if (array->exchange) is_found = by_exchange(array, value, memory);
    else if (array->export) is_found = by_export(array, value, stream, memory);
    else if (array->is_buffer) is_found = by_buffer(array, value, memory);
    else is_found = by_getters(array, value, memory);
    if (!is_found || !memory->address || memory->address & (array->align - 1)) return 0;
    if (array->stride > 1 && memory->size % array->stride) return 0;
    if (memory->address >= array->low_address || !array->has_memory) return 1;
    return take_equal(PyObject_CallFunction(array->has_memory, "OK", value, memory->address), Py_True);
}

static COLD void read_array(PyObject *record, Array *array) {
    array->guards = guards_field(record, "guards");
    array->state_guards = guards_field(record, "state_guards");
    array->exchange = exchange_of(field(record, "exchange"));
    array->export = optional_field(record, "export");
    array->address = getter_field(record, "address");
    array->size = getter_field(record, "size");
    array->is_dense = getter_field(record, "is_dense");
    array->measure = getter_field(record, "measure");
    array->has_memory = optional_field(record, "has_memory");
    array->note_writes = getter_field(record, "note_writes");
    array->element_type = number_field(record, "element_type");
    array->item_size = number_field(record, "item_size");
    array->device_type = number_field(record, "device_type");
    array->device = number_field(record, "device");
    array->low_address = number_field(record, "low_address");
    array->align = number_field(record, "align");
    array->stride = number_field(record, "stride");
    array->is_strided = number_field(record, "is_strided");
    array->is_written = number_field(record, "is_written");
    array->is_buffer = number_field(record, "is_buffer");
}
