"""Ray tracing, particles, finance and dense algebra, with vectors and structs."""

import numpy as np

from trial import Trial, workload

f32, f64, i32, u32 = np.float32, np.float64, np.int32, np.uint32


@workload("rays", """
typedef struct { float3 origin, direction; } Ray;
typedef struct { float3 centre, colour; float radius; } Sphere;
bool hits(const Ray *ray, global const Sphere *sphere, float *t) {
    float3 to_centre = sphere->centre - ray->origin;
    float along = dot(to_centre, ray->direction);
    float inside = sphere->radius * sphere->radius - dot(to_centre, to_centre) + along * along;
    if (inside < 0) return false;
    *t = along - sqrt(inside);
    return *t > 1e-2f;
}
kernel void trace(global float4 *picture, global const Sphere *spheres, int count, int size) {
    int x = get_global_id(0), y = get_global_id(1);
    Ray ray = {(float3)(0), normalize((float3)(x - size / 2, y - size / 2, size))};
    float3 colour = 0;
    float strength = 1;
    for (int bounce = 0; bounce < 3; bounce++, strength *= 0.5f) {
        float nearest = INFINITY, t;
        int found = -1;
        for (int i = 0; i < count; i++)
            if (hits(&ray, &spheres[i], &t) && t < nearest) { nearest = t; found = i; }
        if (found < 0) break;
        Sphere sphere = spheres[found];
        ray.origin += nearest * ray.direction;
        float3 normal = normalize(ray.origin - sphere.centre);
        float facing = -dot(normal, ray.direction);
        colour += strength * facing * sphere.colour;
        ray.direction += 2 * facing * normal;
    }
    picture[y * size + x] = (float4)(colour, 1);
}""")
def ray_spheres(t: Trial) -> None:
    n = t.size(small=32, cpu=768, gpu=8192)
    spheres, out = t.floats(32, 12), t.output(4 * n * n)
    spheres[:, :3], spheres[:, 8] = spheres[:, :3] * [8, 8, 4] + [-4, -4, 8], spheres[:, 8] * 0.6 + 0.3
    t.launch("trace", (n, n), (8, 8), out, t.upload(spheres), 32, n)
    at, centre = t.sample(n * n, 2048), spheres[:, :3].astype(f64)
    way = np.stack([at % n - n // 2, at // n - n // 2, np.full(at.size, n)], 1).astype(f64)
    way /= np.linalg.norm(way, axis=1, keepdims=True)
    origin, want, alive = np.zeros_like(way), np.tile([0.0, 0, 0, 1], (at.size, 1)), np.ones(at.size, bool)
    for strength in (1, 0.5, 0.25):
        offset = centre - origin[:, None]
        along = (offset * way[:, None]).sum(2)
        inside = spheres[:, 8] ** 2 - (offset ** 2).sum(2) + along ** 2
        distance = along - np.sqrt(np.abs(inside))
        distance[(inside < 0) | (distance <= 1e-2)] = np.inf
        found = distance.argmin(1)
        alive &= np.isfinite(distance.min(1))
        origin += np.where(alive, distance.min(1), 0)[:, None] * way
        normal = origin - centre[found]
        normal /= np.linalg.norm(normal, axis=1, keepdims=True)
        facing = -(normal * way).sum(1, keepdims=True)
        want[:, :3] += alive[:, None] * strength * facing * spheres[found, 4:7]
        way += 2 * facing * normal
    t.expect(out, want.astype(f32), at=at, tol=2e-3, outliers=0.01)


@workload("rays", """
float scene(float3 p) {
    float3 cell = p - 4.0f * floor(p / 4.0f) - 2.0f;
    float ring = length((float2)(length(cell.xy) - 1.0f, cell.z)) - 0.3f;
    return fmin(ring, p.y + 3.0f);
}
kernel void march(global float *depth, int size) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float3 direction = normalize((float3)(convert_float2(pixel) / size - 0.5f, 1.0f));
    float t = 0;
    for (int step = 0; step < 64 && t < 30.0f; step++) {
        float gap = scene(t * direction);
        if (gap < 1e-3f) break;
        t += gap;
    }
    depth[pixel.y * size + pixel.x] = fmin(t, 30.0f);
}""")
def ray_march(t: Trial) -> None:
    n = t.size(small=32, cpu=512, gpu=8192)
    out = t.output(n * n)
    t.launch("march", (n, n), None, out, n)
    at = t.sample(n * n, 2048)
    way = np.stack([at % n / n - 0.5, at // n / n - 0.5, np.ones(at.size)])
    way, depth = way / np.linalg.norm(way, axis=0), np.zeros(at.size)
    for _ in range(64):
        x, y, z = depth * way % 4 - 2
        gap = np.minimum(np.hypot(np.hypot(x, y) - 1, z) - 0.3, depth * way[1] + 3)
        depth += np.where((gap >= 1e-3) & (depth < 30), gap, 0)
    t.expect(out, depth.clip(0, 30).astype(f32), at=at, tol=1e-3, outliers=0.01)


@workload("particles", """
kernel void forces(global float4 *force, global const float4 *position, global const int *neighbours,
                   int count, int atoms, float cutoff2) {
    int i = get_global_id(0);
    float4 me = position[i], total = (float4)(0.0f);
    for (int j = 0; j < count; j++) {
        float4 d = me - position[neighbours[j * atoms + i]];
        float r2 = d.x * d.x + d.y * d.y + d.z * d.z;
        if (r2 < cutoff2) {
            float inverse2 = 1.0f / (r2 + 0.8f), inverse6 = inverse2 * inverse2 * inverse2;
            total.xyz += d.xyz * (inverse2 * inverse6 * (48.0f * inverse6 - 24.0f));
        }
    }
    force[i] = total;
}""")
def lennard_jones(t: Trial) -> None:
    n = t.size(small=128, cpu=1 << 15, gpu=1 << 20)
    position, out = t.floats(n, 4, high=6), t.output(4 * n)
    neighbours = ((np.arange(n) + t.ints(96, n, high=1000)) % n).astype(i32)
    t.launch("forces", (n,), (128,), out, t.upload(position), t.upload(neighbours), 96, n, 16.0)
    at = t.sample(n)
    d = (position[at] - position[neighbours[:, at]]) * [1, 1, 1, 0]
    r2 = (d * d).sum(2, keepdims=True)
    t.expect(out, (d * (r2 < 16) * (48 * (r2 + 0.8) ** -7 - 24 * (r2 + 0.8) ** -4)).sum(0).astype(f32), at=at, tol=1e-3)


@workload("particles", """
typedef struct { float x, y, z, vx, vy, vz, mass; int bounces; } Particle;
typedef struct { float dt, gravity, drag, restitution; } World;
kernel void advance(global Particle *next, global const Particle *now, World world) {
    Particle p = now[get_global_id(0)];
    float keep = 1.0f - world.drag * world.dt / p.mass;
    p.vx *= keep;
    p.vy = p.vy * keep - world.gravity * world.dt;
    p.vz *= keep;
    p.x += p.vx * world.dt;
    p.y += p.vy * world.dt;
    p.z += p.vz * world.dt;
    if (p.y < 0.0f) {
        p.y = -p.y;
        p.vy *= -world.restitution;
        p.bounces++;
    }
    next[get_global_id(0)] = p;
}""")
def particle_structs(t: Trial) -> None:
    n = t.size(small=512, cpu=1 << 20, gpu=1 << 25)
    p, out = t.floats(n, 8, low=-1), t.output(8 * n)
    p[:, 6], p[:, 7] = p[:, 6] + 2, 0
    t.launch("advance", (n,), None, out, t.upload(p), np.array([0.125, 9.75, 0.5, 0.75], f32))
    p[:, 3:6] = p[:, 3:6] * (1 - 0.0625 / p[:, 6:7]) - [0, 9.75 / 8, 0]
    p[:, :3] += p[:, 3:6] / 8
    bounced = p[:, 1] < 0
    p[bounced] *= np.array([1, -1, 1, 1, -0.75, 1, 1, 1], f32)
    t.expect(out, p, outliers=1e-5)
    t.expect(out, bounced.astype(i32), view=lambda words: words[7::8], outliers=1e-5)


@workload("particles", """
void add_float(volatile global float *target, float amount) {
    union { uint bits; float value; } seen, sum;
    do {
        seen.value = *target;
        sum.value = seen.value + amount;
    } while (atomic_cmpxchg((volatile global uint *)target, seen.bits, sum.bits) != seen.bits);
}
kernel void deposit(global float *grid, global const float2 *position, int size) {
    float2 cell, part = fract(position[get_global_id(0)] * (size - 1), &cell);
    global float *corner = grid + (int)cell.y * size + (int)cell.x;
    add_float(corner, (1 - part.x) * (1 - part.y));
    add_float(corner + 1, part.x * (1 - part.y));
    add_float(corner + size, (1 - part.x) * part.y);
    add_float(corner + size + 1, part.x * part.y);
}""")
def charge_deposit(t: Trial) -> None:
    n, size = t.size(small=512, cpu=1 << 18, gpu=1 << 24), t.size(small=16, cpu=512, gpu=2048)
    position, out, want = t.floats(n, 2, high=0.999), t.output(size * size), np.zeros((size, size))
    t.clear(out)
    t.launch("deposit", (n,), (64,), out, t.upload(position), size)
    part, cell = np.modf(position * f32(size - 1))
    for corner in np.ndindex(2, 2):
        x, y = (cell.astype(i32) + corner).T
        np.add.at(want, (y, x), np.where(corner, part, 1 - part).prod(1))
    t.expect(out, want.astype(f32))


@workload("finance", """
float uniform(uint *state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return ((*state >> 8) + 1) * 0x1p-24f;
}
kernel void average_price(global float *out, global const uint *seeds, float drift, float volatility, int steps) {
    uint state = seeds[get_global_id(0)];
    float price = 100.0f, total = 0.0f;
    for (int i = 0; i < steps; i++) {
        float radius = sqrt(-2.0f * log(uniform(&state)));
        price *= exp(drift + volatility * radius * cospi(2.0f * uniform(&state)));
        total += price;
    }
    out[get_global_id(0)] = total / steps;
}""")
def monte_carlo_paths(t: Trial) -> None:
    n = t.size(small=128, cpu=1 << 15, gpu=1 << 22)
    seeds, out = t.ints(n, high=1 << 31, dtype=u32) + u32(1), t.output(n)
    t.launch("average_price", (n,), None, out, t.upload(seeds), 0.001, 0.02, 64)
    at = t.sample(n)
    state, draws = seeds[at], []
    for _ in range(128):
        state ^= state << 13
        state ^= state >> 17
        state ^= state << 5
        draws.append(((state >> 8) + 1) / 2 ** 24)
    normal = np.sqrt(-2 * np.log(draws[::2])) * np.cos(2 * np.pi * np.array(draws[1::2]))
    t.expect(out, (100 * np.exp((0.001 + 0.02 * normal).cumsum(0)).mean(0)).astype(f32), at=at)


@workload("double", """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
double3 slope(double3 p) { return (double3)(10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 8.0 / 3 * p.z); }
kernel void integrate(global double *out, global const double *start, double h, int steps) {
    double3 p = vload3(get_global_id(0), start);
    while (steps--) {
        double3 k1 = slope(p), k2 = slope(p + h / 2 * k1), k3 = slope(p + h / 2 * k2), k4 = slope(p + h * k3);
        p += h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
    }
    vstore3(p, get_global_id(0), out);
}""")
def runge_kutta(t: Trial) -> None:
    n, h = t.size(small=64, cpu=1 << 15, gpu=1 << 22), 0.005
    start, out = t.floats(n, 3, high=10, dtype=f64), t.output(3 * n, f64)
    t.launch("integrate", (n,), (64,), out, t.upload(start), f64(h), 200)

    def slope(p: np.ndarray) -> np.ndarray:
        x, y, z = p
        return np.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    at = t.sample(n)
    p = start[at].T
    for _ in range(200):
        k1 = slope(p)
        k2 = slope(p + h / 2 * k1)
        k3 = slope(p + h / 2 * k2)
        p = p + h / 6 * (k1 + 2 * k2 + 2 * k3 + slope(p + h * k3))
    t.expect(out, p.T, at=at, tol=1e-10)


@workload("double", """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define N 64
kernel void solve(global double *x, global const double *side, global const double *diagonal, global const double *b) {
    size_t system = get_global_id(0), count = get_global_size(0);
    double upper[N], right[N];
    upper[0] = side[system] / diagonal[system];
    right[0] = b[system] / diagonal[system];
    for (int i = 1; i < N; i++) {
        size_t at = i * count + system;
        double pivot = diagonal[at] - side[at] * upper[i - 1];
        upper[i] = side[at] / pivot;
        right[i] = (b[at] - side[at] * right[i - 1]) / pivot;
    }
    double next = 0;
    for (int i = N - 1; i >= 0; i--) x[i * count + system] = next = right[i] - upper[i] * next;
}""")
def tridiagonal(t: Trial) -> None:
    n = t.size(small=64, cpu=1 << 14, gpu=1 << 19)
    side, want = t.floats(64, n, dtype=f64), t.floats(64, n, dtype=f64)
    diagonal, out = t.floats(64, n, low=3, high=4, dtype=f64), t.output(64 * n, f64)
    padded = np.pad(want, ((1, 1), (0, 0)))
    b = diagonal * want + side * (padded[:-2] + padded[2:])
    t.launch("solve", (n,), (64,), out, *map(t.upload, (side, diagonal, b)))
    t.expect(out, want, tol=1e-13)


@workload("dense", """
kernel void gemm(global float4 *c, global const float4 *a, global const float4 *b, int n4) {
    const int column = get_global_id(0), row = 4 * get_global_id(1);
    float4 sum[4] = {(float4)(0), (float4)(0), (float4)(0), (float4)(0)};
    for (int k = 0; k < n4; k++) {
        const float4 b0 = b[(4 * k) * n4 + column], b1 = b[(4 * k + 1) * n4 + column];
        const float4 b2 = b[(4 * k + 2) * n4 + column], b3 = b[(4 * k + 3) * n4 + column];
        #pragma unroll
        for (int i = 0; i < 4; i++) {
            const float4 from_a = a[(row + i) * n4 + k];
            sum[i] += from_a.x * b0 + from_a.y * b1 + from_a.z * b2 + from_a.w * b3;
        }
    }
    for (int i = 0; i < 4; i++) c[(row + i) * n4 + column] = sum[i];
}""")
def gemm_float4(t: Trial) -> None:
    n = t.size(small=64, cpu=768, gpu=4096)
    a, b, out = t.floats(n, n), t.floats(n, n), t.output(n * n)
    t.launch("gemm", (n // 4, n // 4), (8, 8), out, t.upload(a), t.upload(b), n // 4)
    at = t.sample(n, 64)
    t.expect(out, a[at] @ b, at=at)


@workload("dense", """
typedef struct { ushort scale; uchar nibbles[16]; } Block;
kernel void product(global float *y, global const Block *matrix, global const float *x, int blocks) {
    global const Block *row = matrix + get_global_id(0) * blocks;
    float total = 0;
    for (int b = 0; b < blocks; b++) {
        float sum = 0;
        for (int i = 0; i < 16; i++) {
            uchar pair = row[b].nibbles[i];
            sum += ((pair & 15) - 8) * x[32 * b + i] + ((pair >> 4) - 8) * x[32 * b + i + 16];
        }
        total += sum * vload_half(0, (global const half *)&row[b].scale);
    }
    y[get_global_id(0)] = total;
}""")
def quantised_gemv(t: Trial) -> None:
    rows, blocks = t.size(small=32, cpu=4096, gpu=1 << 16), t.size(small=8, cpu=128, gpu=128)
    matrix = np.zeros((rows, blocks), [("scale", np.float16), ("nibbles", np.uint8, 16)])
    matrix["scale"], matrix["nibbles"] = t.floats(rows, blocks), t.ints(rows, blocks, 16, high=256, dtype=np.uint8)
    x, out = t.floats(blocks, 32), t.output(rows)
    t.launch("product", (rows,), (32,), out, t.upload(matrix), t.upload(x), blocks)
    at = t.sample(rows, 64)
    weights = np.concatenate([matrix["nibbles"][at] & 15, matrix["nibbles"][at] >> 4], 2) - 8.0
    t.expect(out, ((weights * x).sum(2) * matrix["scale"][at]).sum(1).astype(f32), at=at)
