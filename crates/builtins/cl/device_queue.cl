// On-device queues and their events. The front end itself makes the requests that take a block.

// The requests of the CPU device's queue.
enum {
    DEFAULT_QUEUE = 5,
    ENQUEUE_MARKER,
    CREATE_USER_EVENT,
    RETAIN_EVENT,
    RELEASE_EVENT,
    IS_VALID_EVENT,
    SET_EVENT_STATUS,
    CAPTURE_EVENT_TIMES,
};

static long ask(long request, ulong first, ulong second, ulong third, ulong fourth) {
    ulong words[] = {first, second, third, fourth};
    return __weft_devicequeue(request, words);
}

static long ask_about(long request, clk_event_t event, ulong operand) {
    return ask(request, __weft_bits(event), operand, 0, 0);
}

SINCE(200) queue_t get_default_queue(void) { return __weft_opaque(queue_t, ask(DEFAULT_QUEUE, 0, 0, 0, 0)); }

SINCE(200) int enqueue_marker(queue_t queue, uint count, const clk_event_t *wait_list, clk_event_t *event) {
    return ask(ENQUEUE_MARKER, __weft_bits(queue), count, (ulong)wait_list, (ulong)event);
}

SINCE(200) clk_event_t create_user_event(void) {
    return __weft_opaque(clk_event_t, ask(CREATE_USER_EVENT, 0, 0, 0, 0));
}

SINCE(200) void retain_event(clk_event_t event) { ask_about(RETAIN_EVENT, event, 0); }
SINCE(200) void release_event(clk_event_t event) { ask_about(RELEASE_EVENT, event, 0); }
SINCE(200) bool is_valid_event(clk_event_t event) { return ask_about(IS_VALID_EVENT, event, 0) == 1; }
SINCE(200) void set_user_event_status(clk_event_t event, int status) { ask_about(SET_EVENT_STATUS, event, status); }

// There is only one kind of information to ask for.
SINCE(200) void capture_event_profiling_info(clk_event_t event, int name, global void *value) {
    ask_about(CAPTURE_EVENT_TIMES, event, (ulong)value);
}

// A missing offset is 0, and so is a local size that is left to the device.
static ndrange_t make_ndrange(uint dims, const size_t *offset, const size_t *global_size, const size_t *local_size) {
    ndrange_t range = {dims};
    for (uint dim = 0; dim < dims; dim++) {
        range.offset[dim] = offset ? offset[dim] : 0;
        range.global_size[dim] = global_size[dim];
        range.local_size[dim] = local_size ? local_size[dim] : 0;
    }
    return range;
}

SINCE(200) ndrange_t ndrange_1D(size_t offset, size_t global_size, size_t local_size) {
    return make_ndrange(1, &offset, &global_size, &local_size);
}
SINCE(200) ndrange_t ndrange_1D(size_t global_size, size_t local_size) {
    return ndrange_1D(0, global_size, local_size);
}
SINCE(200) ndrange_t ndrange_1D(size_t global_size) { return ndrange_1D(0, global_size, 0); }

#define NDRANGE(NAME, DIMS)                                                                                \
    SINCE(200) ndrange_t NAME(const size_t *offset, const size_t *global_size, const size_t *local_size) { \
        return make_ndrange(DIMS, offset, global_size, local_size);                                        \
    }                                                                                                      \
    SINCE(200) ndrange_t NAME(const size_t *global_size, const size_t *local_size) {                       \
        return make_ndrange(DIMS, 0, global_size, local_size);                                             \
    }                                                                                                      \
    SINCE(200) ndrange_t NAME(const size_t *global_size) { return make_ndrange(DIMS, 0, global_size, 0); }

NDRANGE(ndrange_2D, 2)
NDRANGE(ndrange_3D, 3)
