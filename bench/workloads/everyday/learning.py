"""Layers of neural networks, as frameworks and inference engines write them."""

import numpy as np
import pyopencl as cl
from numpy.lib.stride_tricks import sliding_window_view

from trial import Trial, workload

f16, f32, i32, u8 = np.float16, np.float32, np.int32, np.uint8

EACH_INDEX = "#define EACH(i, n) for (int i = get_global_id(0); i < (n); i += get_global_size(0))"


@workload("learning", """
float total(float v, local float *scratch) {
    const uint me = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[me] = v;
    for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < half_size) scratch[me] += scratch[me + half_size];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return scratch[0];
}
kernel void normalise(global void *to, ulong to_offset, global const void *from, ulong from_offset,
                      global const float *gain, int width, ulong pitch, local float *scratch) {
    global const float *x = (global const float *)((global const char *)from + from_offset + get_group_id(0) * pitch);
    global float *y = (global float *)((global char *)to + to_offset + get_group_id(0) * pitch);
    float sum = 0.0f;
    for (int i = get_local_id(0); i < width; i += get_local_size(0)) sum += x[i];
    const float mean = total(sum, scratch) / width;
    sum = 0.0f;
    for (int i = get_local_id(0); i < width; i += get_local_size(0)) {
        y[i] = x[i] - mean;
        sum += y[i] * y[i];
    }
    const float scale = 1.0f / sqrt(total(sum, scratch) / width + 1e-5f);
    for (int i = get_local_id(0); i < width; i += get_local_size(0)) y[i] *= scale * gain[i];
}""")
def layer_norm(t: Trial) -> None:
    rows, width, zero = t.size(small=8, cpu=2048, gpu=65536), 768, np.uint64(0)
    a, gain, out = t.floats(rows, width), t.floats(width), t.output(rows * width)
    t.launch("normalise", (rows * 64,), (64,), out, zero, t.upload(a), zero, t.upload(gain), width,
             np.uint64(4 * width), cl.LocalMemory(256))
    t.expect(out, (a - a.mean(1, keepdims=True)) / np.sqrt(a.var(1, keepdims=True) + f32(1e-5)) * gain)


@workload("learning", """
#define D 64
kernel void attend(global float *out, global const float *Q, global const float *K, global const float *V, int n) {
    const int i = get_global_id(0), head = get_global_id(1) * n * D;
    float q[D], o[D], top = -INFINITY, sum = 0.0f;
    for (int d = 0; d < D; d++) q[d] = Q[head + i * D + d], o[d] = 0.0f;
    for (int j = 0; j <= i; j++) {
        float score = 0.0f;
        for (int d = 0; d < D; d++) score += q[d] * K[head + j * D + d];
        score *= 0.125f;
        const float higher = fmax(top, score), old = exp(top - higher), p = exp(score - higher);
        for (int d = 0; d < D; d++) o[d] = o[d] * old + p * V[head + j * D + d];
        sum = sum * old + p;
        top = higher;
    }
    for (int d = 0; d < D; d++) out[head + i * D + d] = o[d] / sum;
}""")
def causal_attention(t: Trial) -> None:
    n, heads = t.size(small=32, cpu=384, gpu=1024), t.size(small=1, cpu=8, gpu=256)
    (q, k, v), out = t.floats(3, heads, n, 64, low=-1), t.output(heads * n * 64)
    t.launch("attend", (n, heads), (32, 1), out, t.upload(q), t.upload(k), t.upload(v), n)
    at = t.sample(heads, 2)
    p = np.tril(np.exp(q[at] @ k[at].transpose(0, 2, 1) / 8))
    t.expect(out, p / p.sum(2, keepdims=True) @ v[at], at=at)


@workload("learning", """
typedef struct { ushort scale; uchar nibbles[16]; } Block;
kernel void times(global float *y, global const Block *weights, global const float *x, int blocks) {
    local float partial[32];
    const int row = get_group_id(0), me = get_local_id(0);
    float sum = 0;
    for (int b = me; b < blocks; b += 32) {
        global const Block *block = &weights[row * blocks + b];
        float inner = 0;
        for (int j = 0; j < 16; j++) {
            const uchar q = block->nibbles[j];
            inner += ((q & 15) - 8) * x[b * 32 + j] + ((q >> 4) - 8) * x[b * 32 + j + 16];
        }
        sum += inner * vload_half(0, (global const half *)&block->scale);
    }
    partial[me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 0) {
        for (int i = 1; i < 32; i++) sum += partial[i];
        y[row] = sum;
    }
}""")
def nibble_matvec(t: Trial) -> None:
    rows, blocks = t.size(small=8, cpu=2048, gpu=65536), 128
    scales, nibbles = t.floats(rows, blocks, 1).astype(f16), t.ints(rows, blocks, 16, high=256, dtype=u8)
    x, out, weights = t.floats(blocks * 32, low=-1), t.output(rows), np.concatenate([scales.view(u8), nibbles], 2)
    t.launch("times", (rows * 32,), (32,), out, t.upload(weights), t.upload(x), blocks)
    at = t.sample(rows, 64)
    values = (np.concatenate([nibbles[at] & 15, nibbles[at] >> 4], 2).astype(f32) - 8) * scales[at]
    t.expect(out, values.reshape(len(at), -1) @ x, at=at)


@workload("learning", EACH_INDEX + """
__kernel void pool(const int count, __global const float *in, const int h, const int w, const int out_h,
                   const int out_w, const int size, const int stride, const int pad, __global float *out,
                   __global int *where) {
    EACH(index, count) {
        const int ox = index % out_w, oy = (index / out_w) % out_h, plane = index / out_w / out_h;
        int y0 = oy * stride - pad, x0 = ox * stride - pad;
        const int y1 = min(y0 + size, h), x1 = min(x0 + size, w);
        y0 = max(y0, 0);
        x0 = max(x0, 0);
        __global const float *p = in + plane * h * w;
        float top = -FLT_MAX;
        int at = -1;
        for (int y = y0; y < y1; ++y)
            for (int x = x0; x < x1; ++x)
                if (p[y * w + x] > top) {
                    at = y * w + x;
                    top = p[at];
                }
        out[index] = top;
        where[index] = at;
    }
}""")
def max_pooling(t: Trial) -> None:
    planes, n, m = t.size(small=1, cpu=128, gpu=8192), 112, 56
    a, count = t.floats(planes, n, n), planes * m * m
    out, where = t.output(count), t.output(count, i32)
    t.launch("pool", (count,), None, count, t.upload(a), n, n, m, m, 3, 2, 1, out, where)
    at = t.sample(planes, 4)
    padded = np.pad(a[at], ((0, 0), (1, 1), (1, 1)), constant_values=-1)
    windows = sliding_window_view(padded, (3, 3), (1, 2))[:, ::2, ::2].reshape(len(at), m, m, 9)
    (j, i), corners = np.divmod(windows.argmax(3), 3), 2 * np.arange(m) - 1
    t.expect(out, windows.max(3), at=at, tol=0)
    t.expect(where, ((corners[:, None] + j) * n + corners + i).astype(i32), at=at)


@workload("learning", EACH_INDEX + """
__kernel void unfold(const int count, __global const float *image, const int h, const int w, const int size,
                     const int pad, __global float *columns) {
    EACH(index, count) {
        const int x = index % w, y = index / w % h, channel = index / (w * h);
        __global float *to = columns + (channel * size * size * h + y) * w + x;
        __global const float *from = image + (channel * h + y - pad) * w + x - pad;
        for (int j = 0; j < size; ++j)
            for (int i = 0; i < size; ++i) {
                int v = y - pad + j, u = x - pad + i;
                *to = (v >= 0 && u >= 0 && v < h && u < w) ? from[j * w + i] : 0;
                to += h * w;
            }
    }
}""")
def image_to_columns(t: Trial) -> None:
    channels, n = t.size(small=2, cpu=96, gpu=4096), 56
    a, out = t.floats(channels, n, n), t.output(channels * 9 * n * n)
    t.launch("unfold", (a.size,), (64,), a.size, t.upload(a), n, n, 3, 1, out)
    at = t.sample(channels, 8)
    t.expect(out, sliding_window_view(np.pad(a[at], ((0, 0), (1, 1), (1, 1))), (n, n), (1, 2)), at=at, tol=0)


@workload("learning", """
kernel void depthwise(global half *out, global const half *in, global const float4 *taps, int4 shape) {
    const int c = get_global_id(0), x = get_global_id(1), y = get_global_id(2);
    if (c >= shape.x || x >= shape.y || y >= shape.z) return;
    float4 sum = (float4)(0.0f);
    for (int j = 0; j < 3; ++j) {
        const int v = y + j - 1;
        if (v < 0 || v >= shape.z) continue;
        for (int i = 0; i < 3; ++i) {
            const int u = x + i - 1;
            if (u < 0 || u >= shape.y) continue;
            sum = mad(vload_half4((v * shape.y + u) * shape.x + c, in), taps[(j * 3 + i) * shape.x + c], sum);
        }
    }
    vstore_half4(clamp(sum, 0.0f, 6.0f), (y * shape.y + x) * shape.x + c, out);
}""")
def depthwise_halves(t: Trial) -> None:
    n, channels = t.size(small=8, cpu=112, gpu=896), 96
    a, taps = t.floats(n, n, channels).astype(f16), t.floats(3, 3, channels, low=-1)
    out, shape = t.output(a.size, f16), np.array([channels // 4, n, n, 0], i32)
    t.launch("depthwise", (channels // 4, n, n), (8, 4, 2), out, t.upload(a), t.upload(taps), shape)
    at, padded = t.sample(n, 8), np.pad(a, ((1, 1), (1, 1), (0, 0)))
    want = sum(padded[at + j, i:i + n] * taps[j, i] for j, i in np.ndindex(3, 3))
    t.expect(out, np.clip(want, 0, 6).astype(f16), at=at, tol=2e-3)


@workload("learning", """
kernel void average_bags(global float *out, global const float *table, global const long *words,
                         global const long *starts, int width) {
    const size_t bag = get_global_id(0);
    global float *row = out + bag * width;
    for (int d = 0; d < width; d++) row[d] = 0.0f;
    for (long k = starts[bag]; k < starts[bag + 1]; k++)
        for (int d = 0; d < width; d++) row[d] += table[words[k] * width + d];
    for (int d = 0; d < width; d++) row[d] /= starts[bag + 1] - starts[bag];
}""")
def embedding_bags(t: Trial) -> None:
    bags, width = t.size(small=64, cpu=8192, gpu=1 << 19), 100
    table, starts = t.floats(5000, width), np.r_[0, np.cumsum(1 + t.ints(bags, high=30))].astype(np.int64)
    words, out = t.ints(starts[-1], high=5000, dtype=np.int64), t.output(bags * width)
    t.launch("average_bags", (bags,), None, out, t.upload(table), t.upload(words), t.upload(starts), width)
    at = t.sample(bags, 128)
    t.expect(out, np.stack([table[words[starts[bag]:starts[bag + 1]]].mean(0) for bag in at]), at=at)


@workload("learning", """
typedef struct { long sizes[6], a[6], b[6]; int rank; } Strides;
kernel void gated(global float *out, global const float *a, global const float *b, Strides s, long count) {
    long index = get_global_id(0), rest = index, i = 0, j = 0;
    if (index >= count) return;
    for (int d = s.rank - 1; d >= 0; d--) {
        long place = rest % s.sizes[d];
        rest /= s.sizes[d];
        i += place * s.a[d];
        j += place * s.b[d];
    }
    float x = a[i];
    out[index] = 0.5f * x * (1.0f + tanh(0.7978846f * (x + 0.044715f * x * x * x))) * b[j];
}""")
def strided_tensors(t: Trial) -> None:
    batch = t.size(small=1, cpu=12, gpu=600)
    a, b = t.floats(batch, 50, 12, 200, low=-3, high=3).transpose(0, 2, 1, 3), t.floats(12, 1, 200)
    strides, out = np.zeros(19, np.int64), t.output(a.size)
    strides[:4], strides[6:10], strides[12:16], strides[18] = a.shape, np.array(a.strides) // 4, [0, 200, 0, 1], 4
    t.launch("gated", (-(-a.size // 256) * 256,), (256,), out, t.upload(a.transpose(0, 2, 1, 3)), t.upload(b), strides,
             np.int64(a.size))
    at = t.sample(batch, 1)
    x = a[at]
    t.expect(out, 0.5 * x * (1 + np.tanh(0.7978846 * (x + 0.044715 * x * x * x))) * b, at=at)
