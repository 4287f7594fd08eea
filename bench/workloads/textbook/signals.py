"""Mathematical functions and image objects."""

import numpy as np

from trial import Trial, workload

f32, f64, u8 = np.float32, np.float64, np.uint8

NEAREST = "constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;"


@workload("math", """
struct Sample { float kx, ky, kz, magnitude; };
__kernel void fourier_sum(__global float *real, __global float *imag, __global const float *x, __global const float *y,
                          __global const float *z, __constant struct Sample *samples, int count) {
    int voxel = get_group_id(0) * 256 + get_local_id(0);
    float px = x[voxel], py = y[voxel], pz = z[voxel], re = 0.0f, im = 0.0f;
    for (int k = 0; k < count; k++) {
        float phase = 2.0f * M_PI_F * (samples[k].kx * px + samples[k].ky * py + samples[k].kz * pz);
        re += samples[k].magnitude * cos(phase);
        im += samples[k].magnitude * sin(phase);
    }
    real[voxel] = re;
    imag[voxel] = im;
}""")
def nonuniform_fourier(t: Trial) -> None:
    n, count = t.size(small=256, cpu=1 << 14, gpu=1 << 21), t.size(small=40, cpu=500, gpu=1000)
    position, samples = t.floats(3, n, low=-1), t.floats(count, 4, low=-4, high=4)
    real, imag = t.output(n), t.output(n)
    t.launch("fourier_sum", (n,), (256,), real, imag, *map(t.upload, position), t.upload(samples), count)
    at = t.sample(n)
    want = samples[:, 3] @ np.exp(2j * np.pi * (samples[:, :3].astype(f64) @ position[:, at]))
    t.expect(real, want.real.astype(f32), at=at)
    t.expect(imag, want.imag.astype(f32), at=at)


@workload("math", """
constant float TO_XYZ[3][3] = {{0.4339f, 0.3762f, 0.1899f}, {0.2126f, 0.7152f, 0.0722f}, {0.0177f, 0.1095f, 0.8728f}};
float linear(float c) { return c <= 0.04045f ? c / 12.92f : pow((c + 0.055f) / 1.055f, 2.4f); }
float4 compress(float4 v) { return select(7.787f * v + 16.0f / 116.0f, cbrt(v), v > 0.008856f); }
kernel void to_lab(global float4 *out, global const uchar4 *in, const int width, const int height) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float4 pixel = convert_float4(in[y * width + x]) / 255.0f;
    const float rgb[3] = {linear(pixel.x), linear(pixel.y), linear(pixel.z)};
    float xyz[4] = {0.0f};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) xyz[i] += TO_XYZ[i][j] * rgb[j];
    const float4 f = compress(vload4(0, xyz));
    out[y * width + x] = (float4)(116.0f * f.y - 16.0f, 500.0f * (f.x - f.y), 200.0f * (f.y - f.z), pixel.w);
}""")
def srgb_to_lab(t: Trial) -> None:
    n = t.size(small=40, cpu=900, gpu=6000)
    a, out, side = t.ints(n * n, 4, high=256, dtype=u8), t.output(4 * n * n), -(-n // 16) * 16
    t.launch("to_lab", (side, side), (16, 16), out, t.upload(a), n, n)
    at = t.sample(n * n, 1 << 14)
    c, matrix = a[at].T / 255, [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]]
    xyz = matrix @ np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)[:3]
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    t.expect(out, np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z), c[3]], 1).astype(f32), at=at)


@workload("math", """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__kernel void orbit(__global double2 *polar, __global const double *mean_anomaly, __global const double *eccentricity) {
    size_t i = get_global_id(0);
    double m = mean_anomaly[i], e = eccentricity[i], anomaly = M_PI, change;
    int rounds = 0;
    do {
        double c, s = sincos(anomaly, &c);
        change = (anomaly - e * s - m) / (1.0 - e * c);
        anomaly -= change;
    } while (fabs(change) > 1e-12 && ++rounds < 50);
    double angle = 2.0 * atan(sqrt((1.0 + e) / (1.0 - e)) * tan(0.5 * anomaly));
    polar[i] = (double2)(1.0 - e * cos(anomaly), angle);
}""")
def kepler_newton(t: Trial) -> None:
    n = t.size(small=256, cpu=1 << 18, gpu=1 << 24)
    anomaly, e, out = t.floats(n, high=3.1, dtype=f64), t.floats(n, high=0.9, dtype=f64), t.output(2 * n, f64)
    t.launch("orbit", (n,), None, out, t.upload(anomaly - e * np.sin(anomaly)), t.upload(e))
    angle = np.arctan2(np.sqrt(1 - e * e) * np.sin(anomaly), np.cos(anomaly) - e)
    t.expect(out, np.stack([1 - e * np.cos(anomaly), angle], 1), tol=1e-11)


@workload("image", NEAREST + """
float catmull_rom(float d) {
    d = fabs(d);
    if (d < 1.0f) return (1.5f * d - 2.5f) * d * d + 1.0f;
    return d < 2.0f ? ((2.5f - 0.5f * d) * d - 4.0f) * d + 2.0f : 0.0f;
}
kernel void enlarge(write_only image2d_t out, read_only image2d_t in) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 ratio = convert_float2(get_image_dim(in)) / convert_float2(get_image_dim(out));
    const float2 centre = (convert_float2(at) + 0.5f) * ratio - 0.5f;
    const int2 corner = convert_int2(floor(centre));
    float4 sum = 0.0f;
    for (int y = corner.y - 1; y <= corner.y + 2; y++)
        for (int x = corner.x - 1; x <= corner.x + 2; x++)
            sum += catmull_rom(x - centre.x) * catmull_rom(y - centre.y) * read_imagef(in, nearest, (int2)(x, y));
    write_imagef(out, at, sum);
}""")
def bicubic_resize(t: Trial) -> None:
    n = t.size(small=32, cpu=512, gpu=4096)
    m = n * 5 // 8
    a, out = t.ints(m, m, 4, high=256, dtype=u8), t.image(np.zeros((n, n, 4), f32))
    t.launch("enlarge", (n, n), (8, 8), out, t.image(a))
    d = np.abs((np.arange(n)[:, None] + 0.5) * m / n - 0.5 - np.arange(-2, m + 2))
    weights = np.select([d < 1, d < 2], [np.polyval([1.5, -2.5, 0, 1], d), np.polyval([-0.5, 2.5, -4, 2], d)])
    padded, at = np.pad(a / 255, ((2, 2), (2, 2), (0, 0)), "edge"), t.sample(n, 16)
    t.expect(out, (weights @ np.tensordot(weights[at], padded, 1)).astype(f32), at=at, tol=1e-3)


@workload("image", NEAREST + """
#define PIXEL(dx, dy) read_imagef(in, nearest, (int2)(x + (dx), y + (dy))).x
__kernel void harris(__global float *response, __read_only image2d_t in, int width, float k) {
    int x = get_global_id(0), y = get_global_id(1);
    float xx = 0, xy = 0, yy = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) {
            float gx = PIXEL(i + 1, j) - PIXEL(i - 1, j), gy = PIXEL(i, j + 1) - PIXEL(i, j - 1);
            xx += gx * gx;
            xy += gx * gy;
            yy += gy * gy;
        }
    response[y * width + x] = xx * yy - xy * xy - k * (xx + yy) * (xx + yy);
}""")
def harris_corners(t: Trial) -> None:
    n = t.size(small=32, cpu=480, gpu=4800)
    a, out = t.floats(n, n), t.output(n * n)
    t.launch("harris", (n, n), None, out, t.image(a), n, 0.04)
    p = np.pad(a, 2, "edge")
    gx, gy = p[1:-1, 2:] - p[1:-1, :-2], p[2:, 1:-1] - p[:-2, 1:-1]
    xx, xy, yy = (sum(g[j:j + n, i:i + n] for j, i in np.ndindex(3, 3)) for g in (gx * gx, gx * gy, gy * gy))
    t.expect(out, np.asarray(xx * yy - xy * xy - 0.04 * (xx + yy) ** 2))


@workload("image", NEAREST + """
float curve(read_only image2d_t table, const float v) {
    const int i = clamp((int)(v * 0x10000), 0, 0xffff);
    return read_imagef(table, nearest, (int2)(i & 0xff, i >> 8)).x;
}
kernel void tone(write_only image2d_t out, read_only image2d_t in, read_only image2d_t table, const int width,
                 const int height, const float saturation) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    float4 pixel = read_imagef(in, nearest, (int2)(x, y));
    pixel.x = curve(table, pixel.x);
    pixel.y = curve(table, pixel.y);
    pixel.z = curve(table, pixel.z);
    const float luma = dot(pixel.xyz, (float3)(0.25f, 0.625f, 0.125f));
    pixel.xyz = clamp(luma + saturation * (pixel.xyz - luma), 0.0f, 1.0f);
    write_imagef(out, (int2)(x, y), pixel);
}""")
def tone_curve(t: Trial) -> None:
    n = t.size(small=40, cpu=1000, gpu=6000)
    a, table = t.floats(n, n, 4, low=-0.05, high=1.05), np.linspace(0, 1, 1 << 16, dtype=f32) ** 0.45
    out, side = t.image(np.zeros((n, n, 4), f32)), -(-n // 16) * 16
    t.launch("tone", (side, side), (16, 16), out, t.image(a), t.image(table.reshape(256, 256)), n, n, 1.25)
    at = t.sample(n, 32)
    rgb = table[(a[at, :, :3] * 65536).astype(int).clip(0, 65535)]
    luma = rgb @ np.array([[0.25], [0.625], [0.125]], f32)
    t.expect(out, np.concatenate([(luma + 1.25 * (rgb - luma)).clip(0, 1), a[at, :, 3:]], 2), at=at)
