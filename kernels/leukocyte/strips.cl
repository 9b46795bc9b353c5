// For GPUs: one work-group per window, and a vertical strip of pixels for each work-item.
//
// The image stays in registers. The field has two copies in local memory, so a sweep needs one barrier. Walking down a
// strip, each row of three is read once and serves three pixels.
//
// STRIP   the pixels of a work-item
// GROUP   the work-items of a group, enough for the largest window
// AREA    the pixels of the largest window

typedef float Value;
#include "leukocyte/imgvf.cl"
#include "leukocyte/stop.cl"

INLINE void read_row(float *row, local const float *w, Window window, int i, int j) {
    w += clamp(i, 0, window.rows - 1) * window.cols;
    row[0] = w[max(j - 1, 0)];
    row[1] = w[j];
    row[2] = w[min(j + 1, window.cols - 1)];
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void strips(IMGVF_PARAMETERS) {
    local float w[2][AREA];
    local uint totals[3];
    const Window window = own_window(windows);
    const int id = get_local_id(0), top = id / window.cols * STRIP, j = id % window.cols;
    const float3 flow = (float3)(vx, vy, 1.0f / e);
    const float scale = units_of_change(cutoff, window.rows * window.cols);

    float own_image[STRIP];
#pragma unroll
    for (int r = 0; r < STRIP; r++) {
        const int index = (top + r) * window.cols + j;
        own_image[r] = top + r < window.rows ? image[window.offset + index] : 0.0f;
        if (top + r < window.rows)
            w[0][index] = own_image[r];
    }
    if (id == 0)
        totals[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint sweep = 0, total;
    do {
        float rows[STRIP + 2][3], change = 0.0f;
#pragma unroll
        for (int r = 0; r < STRIP + 2; r++)
            read_row(rows[r], w[sweep % 2], window, top + r - 1, j);
#pragma unroll
        for (int r = 0; r < STRIP; r++) {
            const float value = next_value(rows[r], rows[r + 1], rows[r + 2], own_image[r], flow);
            if (top + r < window.rows) {
                w[(sweep + 1) % 2][(top + r) * window.cols + j] = value;
                change += fabs(value - rows[r + 1][1]);
            }
        }
        add_change(totals, sweep % 3, change * scale);
        barrier(CLK_LOCAL_MEM_FENCE);
        total = totals[sweep % 3];
    } while (++sweep < limit && total > THRESHOLD);

    for (int index = id; index < window.rows * window.cols; index += GROUP)
        field[window.offset + index] = w[sweep % 2][index];
    if (id == 0)
        sweeps[get_group_id(0)] = sweep;
}
