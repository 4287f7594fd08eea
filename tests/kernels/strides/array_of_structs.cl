// launch: global 29
// given: float bodies[145] = i
// expect: bodies[145] = i % 5 < 2 && i / 5 % 4 ? 2 * i + 2 : i
typedef struct { float x, y, dx, dy, mass; } Body;

kernel void test(global Body *bodies) {
    global Body *body = bodies + get_global_id(0);
    if (get_global_id(0) % 4 == 0) return;
    body->x += body->dx;
    body->y += body->dy;
}
