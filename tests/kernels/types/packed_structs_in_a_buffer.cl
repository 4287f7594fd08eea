// launch: global 23
// given: uchar records[115] = i
// expect: records[115] = i % 5 == 1 ? i ^ (i - 1) : i
typedef struct __attribute__((packed)) { uchar key; uint value; } Record;

kernel void test(global Record *records) { records[get_global_id(0)].value ^= records[get_global_id(0)].key; }
