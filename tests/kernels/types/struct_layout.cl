// launch: global 1
// expect: out = 48 16 32 7 3 64
typedef struct { char c; float3 v; uchar3 u; } Padded;
typedef struct __attribute__((packed)) { char c; short s; int i; } Packed;
typedef struct { char c __attribute__((aligned(64))); } Wide;

kernel void test(global uint *out) {
    Padded padded;
    Packed packed;
    out[0] = sizeof(Padded);
    out[1] = (char *)&padded.v - (char *)&padded;
    out[2] = (char *)&padded.u - (char *)&padded;
    out[3] = sizeof(Packed);
    out[4] = (char *)&packed.i - (char *)&packed;
    out[5] = sizeof(Wide);
}
