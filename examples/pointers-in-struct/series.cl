typedef struct {
    global const float *samples;
    int count;
} series;

kernel void mean(global float *means, global const series *all) {
    series own = all[get_global_id(0)];
    float sum = 0;
    for (int k = 0; k < own.count; k++) sum += own.samples[k];
    means[get_global_id(0)] = sum / own.count;
}
