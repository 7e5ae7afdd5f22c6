/* The calls to a driver: one launch, in order with other streams. These run without the GIL. */
#pragma once

#include "records.h"

enum { MAX_STREAMS = 4 };

/* The Header of drivers/__init__.py. */
typedef struct {
    unsigned grid[3], block[3], shared;
    uint64_t stream;
    const void *attributes;
    unsigned attribute_count;
} Header;

/* NativeCalls, of the same file. HIP's functions have the signatures of CUDA's. */
typedef struct {
    int (*launch)(uint64_t function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned shared,
                  uint64_t stream, void **params, void **extra);
    int (*launch_with_header)(const Header *header, uint64_t function, void **params, void **extra);
    int (*launch_on_cpu)(void *request);
    int (*get_context)(uint64_t *out);
    int (*set_context)(uint64_t context);
    int (*get_device)(int *out);
    int (*is_capturing)(uint64_t stream, int *out);
    int (*record_event)(uint64_t event, uint64_t stream);
    int (*wait_for_event)(uint64_t stream, uint64_t event, unsigned flags);
    int (*wait_for_stream)(uint64_t stream);
    const char *attributes;
    uint64_t attribute_count, checks_context, context, max_threads_along_x, dlpack_device_type;
    uint64_t device, is_cooperative;
} Calls;

typedef struct {
    uint64_t function;
    Header *header;
    void **params;
    int other_count;
    uint64_t others[MAX_STREAMS]; /* the streams that its arrays' libraries are on, if not its own */
    uint64_t event;
    int waits; /* until the kernel has ended */
} Launch;

typedef struct {
    int is_launched;
    int later_status; /* of the calls that followed */
} Outcome;

static int is_in_context(const Calls *calls) {
    uint64_t current = 0;
    return !calls->get_context(&current) && current == calls->context;
}

static int is_outside_captures(const Calls *calls, uint64_t stream) {
    int state = 0;
    return !calls->is_capturing(stream, &state) && !state;
}

static int order(const Calls *calls, uint64_t event, uint64_t first, uint64_t then) {
    const int status = calls->record_event(event, first);
    return status ? status : calls->wait_for_event(then, event, 0);
}

static int fire(const Calls *calls, const Launch *launch) {
    const Header *header = launch->header;
    if (calls->launch_with_header) return calls->launch_with_header(header, launch->function, launch->params, NULL);
    return calls->launch(launch->function, header->grid[0], header->grid[1], header->grid[2], header->block[0],
                         header->block[1], header->block[2], header->shared, header->stream, launch->params, NULL);
}

/* Captures and other contexts are left to the checked path. */
static Outcome fire_in_order(const Calls *calls, const Launch *launch) {
    const Outcome refused = {0, 0};
    const uint64_t own = launch->header->stream;
    if (!is_in_context(calls) || !is_outside_captures(calls, own)) return refused;
    for (int index = 0; index < launch->other_count; ++index) {
        const uint64_t other = launch->others[index];
        if (!is_outside_captures(calls, other) || order(calls, launch->event, other, own)) return refused;
    }
    if (fire(calls, launch)) return refused;
    int status = 0;
    for (int index = 0; index < launch->other_count && !status; ++index)
        status = order(calls, launch->event, own, launch->others[index]);
    if (!status && launch->waits) status = calls->wait_for_stream(own);
    return (Outcome){1, status};
}

static Outcome fire_in_context(const Calls *calls, const Launch *launch) {
    if (launch->other_count || launch->waits) return fire_in_order(calls, launch);
    const int may_fire = calls->checks_context || is_in_context(calls);
    return (Outcome){may_fire && !fire(calls, launch), 0};
}

/* If another device is current, the launch's own becomes current for its duration. A thread with no
 * context is on device 0. */
static Outcome submit(const Calls *calls, const Launch *launch) {
    Outcome outcome = fire_in_context(calls, launch);
    if (outcome.is_launched) return outcome;
    int device = 0;
    uint64_t previous = 0;
    if (calls->get_context(&previous) || (previous && calls->get_device(&device))) return outcome;
    if (device == (int)calls->device || calls->set_context(calls->context)) return outcome;
    outcome = fire_in_context(calls, launch);
    const int status = calls->set_context(previous);
    if (outcome.is_launched && !outcome.later_status) outcome.later_status = status;
    return outcome;
}

static COLD void read_calls(PyObject *record, Calls *calls) {
    calls->launch = (void *)number_field(record, "launch");
    calls->launch_with_header = (void *)number_field(record, "launch_with_header");
    calls->get_context = (void *)number_field(record, "get_context");
    calls->set_context = (void *)number_field(record, "set_context");
    calls->get_device = (void *)number_field(record, "get_device");
    calls->launch_on_cpu = (void *)number_field(record, "launch_on_cpu");
    calls->device = number_field(record, "device");
    calls->is_cooperative = number_field(record, "is_cooperative");
    calls->is_capturing = (void *)number_field(record, "is_capturing");
    calls->record_event = (void *)number_field(record, "record_event");
    calls->wait_for_event = (void *)number_field(record, "wait_for_event");
    calls->wait_for_stream = (void *)number_field(record, "wait_for_stream");
    calls->attribute_count = number_field(record, "attribute_count");
    calls->checks_context = number_field(record, "checks_context");
    calls->context = number_field(record, "context");
    calls->max_threads_along_x = number_field(record, "max_threads_along_x");
    calls->dlpack_device_type = number_field(record, "dlpack_device_type");
    PyObject *attributes = field(record, "attributes");
    if (!PyErr_Occurred()) calls->attributes = PyBytes_AsString(attributes);
}
