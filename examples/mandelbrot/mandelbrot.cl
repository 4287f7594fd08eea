// One work-item for each pixel. Points of the set are black; the rest are coloured by how soon they escape.
kernel void mandelbrot(global uchar4 *pixels, float2 centre, float pixel_size, int steps) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
    float2 c = centre + (float2)(x - width / 2, y - height / 2) * pixel_size, z = 0;
    int step = 0;
    for (; step < steps && dot(z, z) < 256.0f; step++) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;

    float3 colour = 0;
    if (step < steps) {
        // How far past the bound it landed gives a fraction of a step, which hides the bands.
        float level = step + 4 - log2(log2(dot(z, z)));
        colour = 0.5f + 0.5f * cos(2.4f + 0.6f * sqrt(level) + (float3)(0.0f, 0.6f, 1.0f));
    }
    pixels[y * width + x] = (uchar4)(convert_uchar3_sat(colour * 255), 255);
}
