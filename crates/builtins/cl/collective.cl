// Reductions and scans over sub-groups and work-groups.
//
// Each algorithm is written for any operation, which is a constant once the call is inlined.

#ifndef T

#include "group.h"
#include "sub_group.h"
#include "types.h"

typedef enum { ADD, MUL, MIN, MAX, AND, OR, XOR } Operation;

// A work-group has at most 8192 work-items, and a sub-group at least 4 unless it is the last. So there is a word of
// scratch memory for each sub-group.
#define WORDS 2048

// `input` makes the operand from the argument x, and `output` is applied to an exclusive scan's result.
#define OF_ACTIVE_ITEMS(type, name, op, input, output) \
    type sub_group_non_uniform_reduce_##name(type x) { return reduce_active(op, input, get_max_sub_group_size()); } \
    type sub_group_clustered_reduce_##name(type x, uint cluster_size) { \
        return reduce_active(op, input, cluster_size); \
    } \
    type sub_group_non_uniform_scan_inclusive_##name(type x) { return scan_active(op, input, false); } \
    type sub_group_non_uniform_scan_exclusive_##name(type x) { return scan_active(op, input, true) output; }

#define OF_WORK_GROUP(type, name, op, input, output) \
    SINCE(200) type work_group_reduce_##name(type x) { return reduce_work_group(op, input); } \
    SINCE(200) type work_group_scan_inclusive_##name(type x) { return scan_work_group(op, input, false); } \
    SINCE(200) type work_group_scan_exclusive_##name(type x) { return scan_work_group(op, input, true) output; }

#define OF_SUB_GROUP(type, name, op, ...) \
    type sub_group_reduce_##name(type x) { return reduce_sub_group(op, x); } \
    type sub_group_scan_inclusive_##name(type x) { return scan_sub_group(op, x); } \
    type sub_group_scan_exclusive_##name(type x) { return shift_up(op, scan_sub_group(op, x)); }

#define EACH_BASIC(X) X(T, add, ADD, x, ) X(T, min, MIN, x, ) X(T, max, MAX, x, )
#define EACH_BITWISE(X) X(T, and, AND, x, ) X(T, or, OR, x, ) X(T, xor, XOR, x, )
#define EACH_LOGICAL(X) \
    X(int, logical_and, AND, x != 0, & 1) X(int, logical_or, OR, x != 0, ) X(int, logical_xor, XOR, x != 0, )

#define IDENTITY JOIN(identity_, T)

#define BODY "collective.cl"
#include "each_integer.h"
#include "each_float.h"

EACH_LOGICAL(OF_ACTIVE_ITEMS)
EACH_LOGICAL(OF_WORK_GROUP)

// A ballot settles each sub-group at once, which leaves little to combine.
SINCE(200) int work_group_any(int predicate) {
    local int in_sub_group[WORDS], result;
    int here = __weft_subgroupballot(predicate != 0) != 0;
    if (get_sub_group_local_id() == 0) in_sub_group[get_sub_group_id()] = here;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (group_place() == 0) {
        int anywhere = 0;
        for (uint i = 0; i < get_num_sub_groups(); i++) anywhere |= in_sub_group[i];
        result = anywhere;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return result;
}

SINCE(200) int work_group_all(int predicate) { return work_group_any(!predicate) ^ 1; }

#else

static T combine(Operation op, T a, T b) {
#if IS_FLOAT(T)
    return op == ADD ? a + b : op == MUL ? a * b : op == MIN ? __weft_fmin(a, b) : __weft_fmax(a, b);
#else
    // Wide and unsigned, so that sums and products wrap.
    if (op == ADD) return (ulong)a + (ulong)b;
    if (op == MUL) return (ulong)a * (ulong)b;
    return op == MIN ? min(a, b) : op == MAX ? max(a, b) : op == AND ? a & b : op == OR ? a | b : a ^ b;
#endif
}

static T IDENTITY(Operation op) {
    return op == MUL ? (T)1 : op == MIN ? HIGHEST(T) : op == MAX ? LOWEST(T) : op == AND ? (T)-1 : (T)0;
}

// Combines the first `count` work-items in clusters of `span`, a power of two. Every member of a whole cluster gets
// the result; of a cluster that `count` cuts short, only the first does.
static T butterfly(Operation op, T x, uint span, uint count) {
    for (uint step = 1; step < span; step *= 2) {
        T both = combine(op, x, sub_group_shuffle_xor(x, step));
        bool has_partner = (count == get_max_sub_group_size()) | ((get_sub_group_local_id() ^ step) < count);
        x = has_partner ? both : x;
    }
    return x;
}

static T reduce_sub_group(Operation op, T x) {
    return sub_group_shuffle(butterfly(op, x, get_max_sub_group_size(), get_sub_group_size()), 0u);
}

static T scan_sub_group(Operation op, T x) {
    for (uint step = 1; step < get_max_sub_group_size(); step *= 2) {
        T both = combine(op, sub_group_shuffle_up(x, step), x);
        x = get_sub_group_local_id() >= step ? both : x;
    }
    return x;
}

// From an inclusive scan to the exclusive one.
static T shift_up(Operation op, T scanned) {
    T before = sub_group_shuffle_up(scanned, 1u);
    return get_sub_group_local_id() == 0 ? IDENTITY(op) : before;
}

// An inclusive scan over a set of at most `span` work-items. Each one keeps the id of the last member that its value
// does not cover yet, and takes over that member's value and id, which doubles what it covers.
static T scan_among(Operation op, T x, ulong members, uint span) {
    int next = last_of(members & items_before());
    for (uint step = 1; step < span; step *= 2) {
        T both = combine(op, sub_group_shuffle(x, (uint)next), x);
        int after_next = sub_group_shuffle(next, (uint)next);
        x = next >= 0 ? both : x;
        next = next >= 0 ? after_next : next;
    }
    return x;
}

static T reduce_active(Operation op, T x, uint span) {
    span = min(span, get_max_sub_group_size());
    ulong active = active_items();
    if (active == all_items()) return butterfly(op, x, span, get_max_sub_group_size());
    ulong members = active & first_items(span) << (get_sub_group_local_id() & -span);
    return sub_group_shuffle(scan_among(op, x, members, span), (uint)last_of(members));
}

static T scan_active(Operation op, T x, bool exclusive) {
    ulong active = active_items();
    if (active == all_items()) {
        x = scan_sub_group(op, x);
        return exclusive ? shift_up(op, x) : x;
    }
    x = scan_among(op, x, active, get_max_sub_group_size());
    if (!exclusive) return x;
    int previous = last_of(active & items_before());
    T before = sub_group_shuffle(x, (uint)previous);
    return previous < 0 ? IDENTITY(op) : before;
}

EACH_BASIC(OF_SUB_GROUP)
EACH_BASIC(OF_ACTIVE_ITEMS)
OF_ACTIVE_ITEMS(T, mul, MUL, x, )
#if !IS_FLOAT(T)
EACH_BITWISE(OF_ACTIVE_ITEMS)
#endif

#if IS_FLOAT(T) || IS(SIGNED(T), int) || IS(SIGNED(T), long)

// Each of these has two barriers. What a sub-group reads after the second, no other writes until past the first of the
// next call, so a third is not needed.

static T reduce_work_group(Operation op, T x) {
    local T totals[WORDS], result;
    // Storing a value costs less than combining it with its neighbours', so they combine only until the totals fit.
    uint size = get_max_sub_group_size(), shift = 32 - clz((group_items() - 1) / WORDS);
    uint span = 1 << shift, count = (group_items() + span - 1) >> shift;
    x = butterfly(op, x, span, get_sub_group_size());
    if ((group_place() & (span - 1)) == 0) totals[group_place() >> shift] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 0) {
        T total = IDENTITY(op);
        for (uint first = 0; first < count; first += size) {
            uint i = first + get_sub_group_local_id();
            if ((count % size == 0) | (i < count)) total = combine(op, total, totals[i]);
        }
        total = butterfly(op, total, size, get_sub_group_size());
        if (get_sub_group_local_id() == 0) result = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return result;
}

static T scan_work_group(Operation op, T x, bool exclusive) {
    local T totals[WORDS];
    uint size = get_max_sub_group_size(), count = get_num_sub_groups();
    x = scan_sub_group(op, x);
    if (get_sub_group_local_id() == get_sub_group_size() - 1) totals[get_sub_group_id()] = x;
    if (exclusive) x = shift_up(op, x);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 0) {
        // Each total becomes that of all the sub-groups before its own.
        T carried = IDENTITY(op);
        for (uint first = 0; first < count; first += size) {
            uint i = first + get_sub_group_local_id();
            T scanned = scan_sub_group(op, i < count ? totals[i] : IDENTITY(op));
            T before = combine(op, carried, shift_up(op, scanned));
            if (i < count) totals[i] = before;
            carried = combine(op, carried, sub_group_shuffle(scanned, size - 1));
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return combine(op, totals[get_sub_group_id()], x);
}

SINCE(200) T work_group_broadcast(T value, size_t x, size_t y, size_t z) {
    local T word;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (group_place() == (uint)((z * get_local_size(1) + y) * get_local_size(0) + x)) word = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return word;
}

SINCE(200) T work_group_broadcast(T value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0); }
SINCE(200) T work_group_broadcast(T value, size_t x) { return work_group_broadcast(value, x, 0, 0); }

EACH_BASIC(OF_WORK_GROUP)
OF_WORK_GROUP(T, mul, MUL, x, )
#if !IS_FLOAT(T)
EACH_BITWISE(OF_WORK_GROUP)
#endif

#endif
#endif
