// Sets of a sub-group's work-items, as a bit for each sub-group local id.

#ifndef SUB_GROUP_H
#define SUB_GROUP_H

// The first `count` work-items, of at least one.
static inline ulong first_items(uint count) { return ULONG_MAX >> (64 - count); }

static inline ulong all_items(void) { return first_items(get_max_sub_group_size()); }
static inline ulong active_items(void) { return __weft_subgroupballot(true); }
static inline ulong this_item(void) { return 1ul << get_sub_group_local_id(); }
static inline ulong items_before(void) { return this_item() - 1; }
static inline bool is_among(ulong items) { return (items & this_item()) != 0; }

// The id of the first or last work-item of a set. The last of an empty set is -1.
static inline uint first_of(ulong items) { return ctz(items); }
static inline int last_of(ulong items) { return 63 - (int)clz(items); }

#endif
