// Neighbours share a base, and no index is extended, whichever type the id has.
// quick: 0 sext, 0 zext, 1 shl, 4 ptradd
kernel void signed_neighbours(global float *out, global const float *in) {
    int i = get_global_id(0);
    out[i] = in[i - 1] + in[i + 1];
}

// quick: 0 sext, 0 zext, 1 shl, 3 ptradd
kernel void unsigned_neighbours(global float *out, global const float *in) {
    uint i = get_global_id(0);
    out[i] = in[i] + in[i + 1];
}

// Only the row's start is extended, though the sum may wrap.
// quick: 1 sext, 0 zext:i64, 0 add
kernel void wrapping_index(global uchar *out, global const uchar *in, uint width) {
    uint at = get_global_id(1) * width + get_global_id(0);
    out[at] = in[at] ^ in[at + 1];
}

// The two terms of a gather stay one 32-bit index.
// quick: 1 add:i32, 1 sext
kernel void gather(global float *out, global const float *in, global const int *column) {
    int i = get_global_id(0);
    out[i] = in[3 * i + column[i]];
}

// quick: 0 groupid, 0 localid, 0 numgroups, 1 globalid, 1 globalsize
kernel void own_global_id(global int *out) {
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    out[i] = get_num_groups(0) * get_local_size(0);
}

// best: 0 and, 0 lshr
kernel void a_linear_id_comes_apart_again(global int *p) {
    int id = get_local_id(0) + 64 * get_local_id(1);
    p[id / 64] = id % 64;
}
