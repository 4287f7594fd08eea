// Barriers and fences.

#include "ordering.h"

SINCE(200) void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    // A work-item sees its own accesses in order, those to images too.
    if (order == memory_order_relaxed || scope == memory_scope_work_item) return;
    if (!(flags & (CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE))) scope = memory_scope_work_group;
    if (order == memory_order_seq_cst) {
        AT_SCOPE(scope, __weft_fence, SEQ_CST);
    } else {
        AT_SCOPE(scope, __weft_fence, ACQ_REL);
    }
}

// The specification asks for the work-group's scope, but programs use these to hand data to other groups.
#define OLD_FENCE(name, order) \
    void name(cl_mem_fence_flags flags) { atomic_work_item_fence(flags, order, memory_scope_device); }

OLD_FENCE(mem_fence, memory_order_acq_rel)
OLD_FENCE(read_mem_fence, memory_order_acquire)
OLD_FENCE(write_mem_fence, memory_order_release)

// A barrier itself orders memory only among the work-items that meet at it.
static void fence_beyond_group(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    if (scope == memory_scope_device || scope == memory_scope_all_svm_devices) {
        atomic_work_item_fence(flags, order, scope);
    }
}

void barrier(cl_mem_fence_flags flags) { __weft_barrier(WORK_GROUP); }
SINCE(200) void work_group_barrier(cl_mem_fence_flags flags) { __weft_barrier(WORK_GROUP); }
void sub_group_barrier(cl_mem_fence_flags flags) { __weft_barrier(SUB_GROUP); }

#define SCOPED_BARRIER(name) \
    SINCE(200) void name(cl_mem_fence_flags flags, memory_scope scope) { \
        fence_beyond_group(flags, memory_order_release, scope); \
        name(flags); \
        fence_beyond_group(flags, memory_order_acquire, scope); \
    }

SCOPED_BARRIER(work_group_barrier)
SCOPED_BARRIER(sub_group_barrier)

SINCE(200) cl_mem_fence_flags get_fence(const void *pointer) {
    return __weft_inspace_local(pointer) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
