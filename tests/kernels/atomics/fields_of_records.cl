// Different operations on one buffer are tallied apart only where they cannot meet.
// launch: global 300, local 30
// given: int records[9] = 0
// expect: records[9] = i % 3 == 0 ? 100 : i % 3 == 1 ? 297 + i / 3 : 0
typedef struct { int count, last, unused; } Record;
kernel void test(global Record *records) {
    global Record *record = &records[get_global_id(0) % 3];
    atomic_inc(&record->count);
    atomic_max(&record->last, get_global_id(0));
}
