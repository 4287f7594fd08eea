// Votes, ballots and exchanges of values within a sub-group.

#ifndef T

#include "sub_group.h"
#include "types.h"

#define VOTES(prefix) \
    int prefix##any(int predicate) { return __weft_subgroupballot(predicate != 0) != 0; } \
    int prefix##all(int predicate) { return __weft_subgroupballot(predicate == 0) == 0; }

VOTES(sub_group_)
VOTES(sub_group_non_uniform_)

int sub_group_elect(void) { return get_sub_group_local_id() == first_of(active_items()); }

static uint4 to_ballot(ulong items) { return (uint4)((uint)items, (uint)(items >> 32), 0, 0); }
static ulong from_ballot(uint4 ballot) { return upsample(ballot.y, ballot.x) & all_items(); }

uint4 sub_group_ballot(int predicate) { return to_ballot(__weft_subgroupballot(predicate != 0)); }
int sub_group_ballot_bit_extract(uint4 ballot, uint index) { return from_ballot(ballot) >> index & 1; }
int sub_group_inverse_ballot(uint4 ballot) { return sub_group_ballot_bit_extract(ballot, get_sub_group_local_id()); }

uint sub_group_ballot_bit_count(uint4 ballot) { return popcount(from_ballot(ballot)); }
uint sub_group_ballot_inclusive_scan(uint4 ballot) { return popcount(from_ballot(ballot & get_sub_group_le_mask())); }
uint sub_group_ballot_exclusive_scan(uint4 ballot) { return popcount(from_ballot(ballot & get_sub_group_lt_mask())); }
uint sub_group_ballot_find_lsb(uint4 ballot) { return first_of(from_ballot(ballot)); }
uint sub_group_ballot_find_msb(uint4 ballot) { return last_of(from_ballot(ballot)); }

uint4 get_sub_group_eq_mask(void) { return to_ballot(this_item()); }
uint4 get_sub_group_lt_mask(void) { return to_ballot(items_before()); }
uint4 get_sub_group_le_mask(void) { return to_ballot(items_before() | this_item()); }
uint4 get_sub_group_ge_mask(void) { return to_ballot(all_items()) & ~get_sub_group_lt_mask(); }
uint4 get_sub_group_gt_mask(void) { return to_ballot(all_items()) & ~get_sub_group_le_mask(); }

#define BODY "sub_group.cl"
#include "each_integer.h"
#include "each_float.h"

#else

// An id outside the sub-group wraps around.
T sub_group_shuffle(T x, uint id) { return __weft_subgroupshuffle(x, id & (get_max_sub_group_size() - 1)); }
T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, get_sub_group_local_id() ^ mask); }
T sub_group_shuffle_up(T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() - delta); }
T sub_group_shuffle_down(T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() + delta); }
T sub_group_rotate(T x, int delta) { return sub_group_shuffle_down(x, (uint)delta); }

T sub_group_clustered_rotate(T x, int delta, uint cluster_size) {
    uint id = get_sub_group_local_id();
    return sub_group_shuffle(x, bitselect(id, id + delta, cluster_size - 1));
}

ELEMENTWISE T sub_group_broadcast(T x, OR_SCALAR uint id) { return sub_group_shuffle(x, id); }
ELEMENTWISE T sub_group_non_uniform_broadcast(T x, OR_SCALAR uint id) { return sub_group_shuffle(x, id); }
T sub_group_broadcast_first(T x) { return sub_group_shuffle(x, first_of(active_items())); }

int sub_group_non_uniform_all_equal(T x) { return sub_group_all(x == sub_group_broadcast_first(x)); }

#endif
