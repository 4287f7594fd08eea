// The work-item functions, and the place of a work-item in its sub-group.

#include "group.h"

#define PER_DIMENSION(name, query, beyond) \
    size_t name(uint dim) { \
        size_t x = query(0), y = query(1), z = query(2); \
        return dim == 0 ? x : dim == 1 ? y : dim == 2 ? z : beyond; \
    }

PER_DIMENSION(get_global_id, __weft_globalid, 0)
PER_DIMENSION(get_local_id, __weft_localid, 0)
PER_DIMENSION(get_group_id, __weft_groupid, 0)
PER_DIMENSION(get_global_offset, __weft_globaloffset, 0)
PER_DIMENSION(get_global_size, __weft_globalsize, 1)
PER_DIMENSION(get_local_size, __weft_localsize, 1)
PER_DIMENSION(get_num_groups, __weft_numgroups, 1)
SINCE(200) PER_DIMENSION(get_enqueued_local_size, __weft_enqueuedlocalsize, 1)

uint get_work_dim(void) { return __weft_workdim(0); }

static size_t past_offset(uint dim) { return get_global_id(dim) - get_global_offset(dim); }

SINCE(200) size_t get_global_linear_id(void) {
    return (past_offset(2) * get_global_size(1) + past_offset(1)) * get_global_size(0) + past_offset(0);
}

SINCE(200) size_t get_local_linear_id(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

static uint sub_groups_of(uint items) { return (items + get_max_sub_group_size() - 1) / get_max_sub_group_size(); }

uint get_max_sub_group_size(void) { return __weft_maxsubgroupsize(0); }
uint get_sub_group_id(void) { return group_place() / get_max_sub_group_size(); }
uint get_sub_group_local_id(void) { return group_place() & (get_max_sub_group_size() - 1); }
uint get_num_sub_groups(void) { return sub_groups_of(group_items()); }

SINCE(200) uint get_enqueued_num_sub_groups(void) {
    return sub_groups_of(get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2));
}

uint get_sub_group_size(void) {
    uint full = get_max_sub_group_size();
    uint rest = min(full, group_items() - get_sub_group_id() * full);
    // The same as `rest`, but a constant for the usual group sizes.
    return group_items() % full == 0 ? full : rest;
}
