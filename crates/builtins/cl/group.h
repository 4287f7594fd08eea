// A work-group as one row of work-items.

#ifndef GROUP_H
#define GROUP_H

static inline uint group_place(void) { return get_local_linear_id(); }
static inline uint group_items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

#endif
