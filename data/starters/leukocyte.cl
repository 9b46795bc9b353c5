// One work-group for each window. It sweeps until the mean change is at most `cutoff`, and reports the count.

float next_pixel(global const float *w, int rows, int cols, int at, float edge, float vx, float vy, float e) {
    float inflow = 0.0f;
    for (int down = -1; down <= 1; down++)
        for (int across = -1; across <= 1; across++) {
            const float d =
                w[clamp(at / cols + down, 0, rows - 1) * cols + clamp(at % cols + across, 0, cols - 1)] - w[at];
            inflow += (0.5f + atan((across * vx + down * vy) * d / e) / 3.14159f) * d;
        }
    const float diffused = w[at] + 0.1f * inflow;
    return diffused - 0.2f * edge * (diffused - edge);
}

kernel void mine(global const float *image, global const uint *windows, global float *field, global uint *sweeps,
                 float vx, float vy, float e, uint limit, float cutoff, global float *spare, local float *changes) {
    const int id = get_local_id(0), window = get_group_id(0);
    const int offset = windows[3 * window], rows = windows[3 * window + 1], cols = windows[3 * window + 2];
    uint sweep = 0;
    float change;
    for (int at = id; at < rows * cols; at += GROUP)
        field[offset + at] = image[offset + at];
    do {
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        changes[id] = 0.0f;
        for (int at = id; at < rows * cols; at += GROUP) {
            spare[offset + at] = next_pixel(field + offset, rows, cols, at, image[offset + at], vx, vy, e);
            changes[id] += fabs(spare[offset + at] - field[offset + at]);
        }
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        for (int at = id; at < rows * cols; at += GROUP)
            field[offset + at] = spare[offset + at];
        change = 0.0f;
        for (int other = 0; other < GROUP; other++)
            change += changes[other];
    } while (++sweep < limit && change / (rows * cols) > cutoff);
    if (id == 0)
        sweeps[window] = sweep;
}
