// Each comment lists, between bars, all that the report says on its line.

kernel void patterns(global float *out, global const float *in, global const int *index, int n, int width) {
    int i = get_global_id(0);
    if (i >= n) return;                         // branch: diverges only at an edge
    float sum = in[n];                          // read: uniform
    sum += in[i];                               // read: CPU consecutive; GPU coalesced
    sum += in[3 * i];                           // read: CPU strided by 12 B; GPU not coalesced
    sum += in[i * width];                       // read: CPU strided by a variable; GPU not coalesced
    sum += in[i / 2];                           // read: CPU nearly consecutive; GPU coalesced
    int at = index[i];                          // read: CPU consecutive; GPU coalesced
    sum += in[at];                              // read: CPU gathered; GPU not known to be coalesced
    out[at] = sin(sum);                         // write: CPU scattered; GPU not known to be coalesced
}

typedef struct { float x, y, mass; } Body;

kernel void records(global float4 *out, global const Body *bodies, global const float *in) {
    size_t i = get_global_id(0);
    float4 v = vload4(i, in);                   // read: CPU consecutive; GPU coalesced
    v.x += bodies[i].x;                         // read: CPU strided by 12 B, with no gaps left; GPU coalesced with its neighbours
    v.y += bodies[i].y;                         // read: CPU strided by 12 B, with no gaps left; GPU coalesced with its neighbours
    v.z += bodies[i].mass;                      // read: CPU strided by 12 B, with no gaps left; GPU coalesced with its neighbours
    out[i] = v;                                 // write: CPU consecutive; GPU coalesced
}

kernel void loops(global uint *p, global int *count, int rounds) {
    uint x = p[get_global_id(0)];               // read: CPU consecutive; GPU coalesced
    for (int i = 0; i < rounds; i++)            // branch: uniform
        x = x * x + i;
    while (x > 1)                               // branch: diverges
        x = x % 2 ? x / 3 : x / 2;
    atomic_xchg(count, x);                      // atomic: uniform
}

kernel void arrays(global int *p) {
    int kept[4], spilled[64];
    int x = p[get_global_id(0)];                // read: CPU consecutive; GPU coalesced
    for (int i = 0; i < 4; i++) kept[i] = x * i;
    spilled[x & 63] = kept[3];                  // `spilled` (256 B): in memory, since this index is no constant | private write: CPU scattered
    x = spilled[5];                             // private read: CPU consecutive
    p[get_global_id(0)] = x + kept[1];          // write: CPU consecutive; GPU coalesced
}

__attribute__((reqd_work_group_size(64, 1, 1))) kernel void banks(global float *p) {
    local float tile[64][32], padded[64][33];
    int l = get_local_id(0);
    float x = p[get_global_id(0)];              // read: CPU consecutive; GPU coalesced
    tile[l][0] = x;                             // local write: CPU strided by 128 B; GPU 32-way bank conflict
    padded[l][0] = x;                           // local write: CPU strided by 132 B; GPU free of bank conflicts
    barrier(CLK_LOCAL_MEM_FENCE);
    x = tile[0][l];                             // local read: CPU consecutive; GPU free of bank conflicts
    x += padded[7][0];                          // local read: uniform
    p[get_global_id(0)] = x;                    // write: CPU consecutive; GPU coalesced
}
