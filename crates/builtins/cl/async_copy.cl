// Copies between global and local memory.
//
// Each work-item does its share at once, so an event carries nothing and waiting is a barrier.

#include "group.h"
#include "types.h"

// Elements are moved as words of their scalar type, so that neighbouring work-items touch neighbouring words.
#define COPY_WORDS(word) \
    static void copy_words(word *to, const word *from, size_t count) { \
        for (int i = group_place(); i < (int)count; i += group_items()) to[i] = from[i]; \
    } \
    static void copy_apart(word *to, size_t to_step, const word *from, size_t from_step, size_t count, uint words) { \
        for (uint i = group_place(); i < (uint)count * words; i += group_items()) { \
            to[i / words * to_step * words + i % words] = from[i / words * from_step * words + i % words]; \
        } \
    }

COPY_WORDS(uchar)
COPY_WORDS(ushort)
COPY_WORDS(uint)
COPY_WORDS(ulong)

#define COPIES(element, word, to_space, from_space, to_step, from_step) \
    event_t async_work_group_copy(to_space element *to, const from_space element *from, size_t count, event_t event) { \
        copy_words((to_space word *)to, (const from_space word *)from, count * (sizeof(element) / sizeof(word))); \
        return event; \
    } \
    event_t async_work_group_strided_copy(to_space element *to, const from_space element *from, size_t count, \
                                          size_t step, event_t event) { \
        copy_apart((to_space word *)to, to_step, (const from_space word *)from, from_step, count, \
                   sizeof(element) / sizeof(word)); \
        return event; \
    }

#define BOTH_WAYS(n, T) \
    COPIES(T##n, UNSIGNED(T), local, global, 1, step) COPIES(T##n, UNSIGNED(T), global, local, step, 1)
#define AT_EACH_WIDTH(T, ...) EACH_WIDTH(BOTH_WAYS, T)

EACH_TYPE(AT_EACH_WIDTH, )

// Each sub-group takes whole lines. Sizes and steps are in bytes, and the steps are those of lines and of planes.
static void copy_box(uchar *to, ulong2 to_steps, const uchar *from, ulong2 from_steps, uint bytes, uint lines,
                     uint planes) {
    ulong2 steps = to_steps | from_steps;
    bool in_words = ((size_t)to | (size_t)from | steps.x | steps.y | bytes) % sizeof(uint) == 0;
    int first = get_sub_group_local_id(), step = get_sub_group_size();
    for (uint plane = 0; plane < planes; plane++) {
        for (uint line = get_sub_group_id(); line < lines; line += get_num_sub_groups()) {
            uchar *target = to + line * to_steps.x + plane * to_steps.y;
            const uchar *source = from + line * from_steps.x + plane * from_steps.y;
            if (in_words) {
                for (int i = first; i < (int)bytes / 4; i += step) ((uint *)target)[i] = ((const uint *)source)[i];
            } else {
                for (int i = first; i < (int)bytes; i += step) target[i] = source[i];
            }
        }
    }
}

#define BOX_COPIES(to_space, from_space) \
    event_t async_work_group_copy_3D3D(to_space void *to, size_t to_offset, const from_space void *from, \
                                       size_t from_offset, size_t element_size, size_t elements, size_t lines, \
                                       size_t planes, size_t from_line, size_t from_plane, size_t to_line, \
                                       size_t to_plane, event_t event) { \
        copy_box((to_space uchar *)to + to_offset * element_size, (ulong2)(to_line, to_plane) * element_size, \
                 (const from_space uchar *)from + from_offset * element_size, \
                 (ulong2)(from_line, from_plane) * element_size, elements * element_size, lines, planes); \
        return event; \
    } \
    event_t async_work_group_copy_2D2D(to_space void *to, size_t to_offset, const from_space void *from, \
                                       size_t from_offset, size_t element_size, size_t elements, size_t lines, \
                                       size_t from_line, size_t to_line, event_t event) { \
        return async_work_group_copy_3D3D(to, to_offset, from, from_offset, element_size, elements, lines, 1, \
                                          from_line, 0, to_line, 0, event); \
    }

BOX_COPIES(local, global)
BOX_COPIES(global, local)

void wait_group_events(int count, event_t *events) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
void async_work_group_copy_fence(cl_mem_fence_flags flags) { barrier(flags); }

// The hardware follows a run of addresses by itself once it has the first.
void prefetch(const global void *p, size_t count) { __weft_prefetch(p); }
