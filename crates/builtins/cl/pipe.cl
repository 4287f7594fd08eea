// Pipes: rings of packets in global memory.
//
// No work-item ever waits for another, since they may share a thread. Each end counts the packets that were reserved
// and committed there, and whoever makes the two counts equal hands all those packets over to the other end.

#include "group.h"
#include "ordering.h"
#include "sub_group.h"

// Counts of packets since the pipe was made. Each end has a cache line to itself.
typedef struct __attribute__((aligned(64))) {
    ulong reserved, committed, handed_over;
} End;

typedef enum { READER, WRITER } Side;

// The runtime fills in the first two fields, and clears the rest. The packets follow.
typedef struct __attribute__((aligned(256))) {
    uint packet_size, capacity;
    End ends[2];
} Pipe;

#define PIPE(p) ((global Pipe *)__weft_bits(p))

// A reservation has its first slot in the low word, and the number of its packets in the high one.
#define NONE __weft_bits(CLK_NULL_RESERVE_ID)
static ulong reservation(uint slot, uint count) { return upsample(count, slot); }
static uint packets_of(ulong reserved) { return reserved == NONE ? 0 : reserved >> 32; }

static uint slot_after(global Pipe *ring, ulong reserved, uint index) {
    ulong slot = (ulong)(uint)reserved + index;
    return slot < ring->capacity ? slot : slot - ring->capacity;
}

static ulong handed_over(global Pipe *ring, Side side) {
    return __weft_atomic_load(&ring->ends[side].handed_over, ACQUIRE, DEVICE);
}

static ulong reserve_alone(global Pipe *ring, Side side, ulong count) {
    global ulong *reserved = &ring->ends[side].reserved;
    ulong first = __weft_atomic_load(reserved, RELAXED, DEVICE);
    for (;;) {
        ulong limit = side == READER ? handed_over(ring, WRITER) : handed_over(ring, READER) + ring->capacity;
        if (first + count > limit) return NONE;
        ulong seen = __weft_atomic_compareexchange(reserved, first, first + count, ACQ_REL, DEVICE);
        if (seen == first) return reservation(first % ring->capacity, count);
        first = seen;
    }
}

// The active work-items of a sub-group that have the same count as its first: usually all. They reserve and commit
// together, which saves all but one atomic operation.
static ulong peers_of_first(uint count) { return __weft_subgroupballot(count == sub_group_broadcast_first(count)); }

static ulong reserve(global Pipe *ring, Side side, uint count) {
    ulong peers = peers_of_first(count), shared = NONE;
    if (sub_group_elect()) shared = reserve_alone(ring, side, count * popcount(peers));
    shared = sub_group_broadcast_first(shared);
    if (!is_among(peers) | (shared == NONE)) return reserve_alone(ring, side, count);
    return reservation(slot_after(ring, shared, count * (uint)popcount(peers & items_before())), count);
}

static void commit_alone(global Pipe *ring, Side side, ulong count) {
    global End *end = &ring->ends[side];
    ulong committed = __weft_atomic_add(&end->committed, count, ACQ_REL, DEVICE) + count;
    if (committed == __weft_atomic_load(&end->reserved, ACQUIRE, DEVICE)) {
        __weft_atomic_umax(&end->handed_over, committed, RELEASE, DEVICE);
    }
}

static void commit(global Pipe *ring, Side side, ulong reserved) {
    __weft_fence(RELEASE, DEVICE);
    uint count = packets_of(reserved);
    ulong peers = peers_of_first(count);
    bool first = sub_group_elect();
    if (first | !is_among(peers)) commit_alone(ring, side, first ? count * (uint)popcount(peers) : count);
}

static void copy_packet(uchar *to, const uchar *from, uint size, uint alignment) {
    if (alignment >= sizeof(uint)) {
        for (uint i = 0; i < size / sizeof(uint); i++) ((uint *)to)[i] = ((const uint *)from)[i];
    } else {
        for (uint i = 0; i < size; i++) to[i] = from[i];
    }
}

// A `pipe uchar` parameter takes any pipe, and the front end adds the packet's size and alignment to the arguments.
#define END_OF_PIPE(verb, side, qualifier, to, from) \
    SINCE(200) reserve_id_t reserve_##verb##_pipe(verb##_only pipe uchar p, uint count) { \
        return __weft_opaque(reserve_id_t, reserve(PIPE(p), side, count)); \
    } \
    SINCE(200) void commit_##verb##_pipe(verb##_only pipe uchar p, reserve_id_t id) { \
        commit(PIPE(p), side, __weft_bits(id)); \
    } \
    static int verb##_packet(global Pipe *ring, ulong reserved, uint index, qualifier uchar *own, uint size, \
                             uint alignment) { \
        if (index >= packets_of(reserved)) return -1; \
        global uchar *packet = (global uchar *)(ring + 1) + (size_t)slot_after(ring, reserved, index) * size; \
        copy_packet(to, from, size, alignment); \
        return 0; \
    } \
    SINCE(200) int verb##_pipe(verb##_only pipe uchar p, reserve_id_t id, uint index, qualifier void *own, uint size, \
                               uint alignment) { \
        return verb##_packet(PIPE(p), __weft_bits(id), index, (qualifier uchar *)own, size, alignment); \
    } \
    SINCE(200) int verb##_pipe(verb##_only pipe uchar p, qualifier void *own, uint size, uint alignment) { \
        ulong reserved = reserve(PIPE(p), side, 1); \
        int status = verb##_packet(PIPE(p), reserved, 0, (qualifier uchar *)own, size, alignment); \
        commit(PIPE(p), side, reserved); \
        return status; \
    } \
    SINCE(200) uint get_pipe_max_packets(verb##_only pipe uchar p) { return PIPE(p)->capacity; } \
    SINCE(200) uint get_pipe_num_packets(verb##_only pipe uchar p) { \
        ulong read = handed_over(PIPE(p), READER); \
        return min(handed_over(PIPE(p), WRITER) - read, (ulong)PIPE(p)->capacity); \
    } \
    TOGETHER(work_group, group_place(), verb, side) \
    TOGETHER(sub_group, get_sub_group_local_id(), verb, side)

#define TOGETHER(group, place, verb, side) \
    SINCE(200) reserve_id_t group##_reserve_##verb##_pipe(verb##_only pipe uchar p, uint count) { \
        ulong reserved = NONE; \
        if (place == 0) reserved = reserve_alone(PIPE(p), side, count); \
        return __weft_opaque(reserve_id_t, group##_broadcast(reserved, 0u)); \
    } \
    SINCE(200) void group##_commit_##verb##_pipe(verb##_only pipe uchar p, reserve_id_t id) { \
        group##_barrier(CLK_GLOBAL_MEM_FENCE); \
        if (place == 0) commit_alone(PIPE(p), side, packets_of(__weft_bits(id))); \
    }

END_OF_PIPE(read, READER, , own, packet)
END_OF_PIPE(write, WRITER, const, packet, own)

SINCE(200) bool is_valid_reserve_id(reserve_id_t id) { return __weft_bits(id) != NONE; }
