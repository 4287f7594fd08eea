// launch: 32, 32, ints(32)
kernel void under_a_test_of_the_id(global int *out) {
    int lid = get_local_id(0);
    if (lid < 5) {
        out[lid] = 1;
#if FAULTY
        barrier(CLK_LOCAL_MEM_FENCE);  //! divergent-barrier
#endif
    }
#if !FAULTY
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// launch: 64, 32, ints(50), 50
kernel void after_an_early_return(global int *out, int n) {
    local int first;
    int i = get_global_id(0);
    if (FAULTY && i >= n) return;
    if (get_local_id(0) == 0) first = i;
    barrier(CLK_LOCAL_MEM_FENCE);  //! divergent-barrier
    if (i < n) out[i] = first;
}

// launch: 32, 32, ints(1), ints(32)
kernel void inside_the_reduction_step(global int *out, global const int *in) {
    local int sums[32];
    int lid = get_local_id(0);
    sums[lid] = in[lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 16; step > 0; step /= 2) {
        if (lid < step) sums[lid] += sums[lid + step];
        if (!FAULTY || lid < step) barrier(CLK_LOCAL_MEM_FENCE);  //! divergent-barrier
    }
    if (lid == 0) *out = sums[0];
}

// launch: 32, 32, ints(32), ints(100), 100
kernel void strided_loop_with_a_remainder(global int *out, global const int *in, int n) {
    int lid = get_local_id(0), sum = 0;
    for (int start = 0; (FAULTY ? start + lid : start) < n; start += 32) {
        if (start + lid < n) sum += in[start + lid];
        barrier(CLK_LOCAL_MEM_FENCE);  //! divergent-barrier
    }
    out[lid] = sum;
}

// launch: 16, 16, ints(16), ints(16)
kernel void each_item_stops_when_it_converges(global int *out, global const int *in) {
    int value = in[get_global_id(0)] + 2;
    while (FAULTY ? value > 1 : work_group_any(value > 1)) {
        value = max(value / 2, 1);
        barrier(CLK_LOCAL_MEM_FENCE);  //! divergent-barrier
    }
    out[get_global_id(0)] = value;
}

// launch: 16, 16, ints(16)
kernel void one_in_each_branch(global int *out) {
    int lid = get_local_id(0);
    if (FAULTY ? lid < 8 : get_group_id(0) < 8) {
        out[lid] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);  //! divergent-barrier
    } else {
        out[lid] = 2;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// launch: 16, 16, ints(16), ints(16)
kernel void skipped_by_continue(global int *out, global const int *in) {
    int lid = get_local_id(0), sum = 0;
    for (int round = 0; round < 4; round++) {
        if (FAULTY && in[lid] % 4 == round) continue;
        sum += round;
        barrier(CLK_LOCAL_MEM_FENCE);  //! divergent-barrier
    }
    out[lid] = sum;
}

// launch: 16, 16, ints(16), ints(16)
void meet(void) {
    barrier(CLK_LOCAL_MEM_FENCE);  //! divergent-barrier
}
kernel void in_a_helper_that_some_call(global int *out, global const int *in) {
    int i = get_global_id(0);
    if (!FAULTY || in[i] > 3) meet();
    out[i] = i;
}

// launch: (8, 8), (4, 4), ints(64), 6
kernel void under_a_test_of_the_row(global int *out, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (!FAULTY || y < height) {
        barrier(CLK_LOCAL_MEM_FENCE);  //! divergent-barrier
        if (y < height) out[8 * y + x] = 1;
    }
}

// launch: 32, 32, ints(32), ints(32), 20
kernel void collective_under_the_guard(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    if (!FAULTY || i < n)
        out[i] = work_group_reduce_add(i < n ? in[i] : 0);  //! divergent-barrier
}

// launch: 32, 32, ints(32)
kernel void broadcast_by_its_source_alone(global int *out) {
    int lid = get_local_id(0), value = 7;
    if (!FAULTY || lid == 0)
        value = work_group_broadcast(value, 0);  //! divergent-barrier
    out[lid] = value;
}

// launch: 32, 32, ints(32)
kernel void sub_group_collective_of_odd_items(global int *out) {
    int lid = get_local_id(0);
    if (!FAULTY || lid % 2)
        out[lid] = sub_group_reduce_add(lid % 2 ? lid : 0);  //! divergent-barrier
}

// launch: 32, 32, ints(32)
kernel void sub_group_barrier_of_its_first_item(global int *out) {
    if ((FAULTY ? get_sub_group_local_id() : get_sub_group_id()) == 0)
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);  //! divergent-barrier
    out[get_global_id(0)] = 1;
}

// launch: 32, 32, floats(32)
kernel void async_copy_by_one_item(global const float *in) {
    local float tile[32];
    event_t done = 0;
    if (!FAULTY || get_local_id(0) == 0)
        done = async_work_group_copy(tile, in, 32, 0);  //! divergent-barrier
    wait_group_events(1, &done);
}
