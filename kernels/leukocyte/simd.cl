// For CPUs: one work-item per window, sweeping along rows a vector at a time.
//
// Each window has three planes in `planes`, from `starts`: the image and two copies of the field. A row there is whole
// vectors with one more on each side, in which the edge pixels are repeated, so that no load needs a test.

#include "common/vector.cl"
typedef Vector Value;
#include "leukocyte/imgvf.cl"

constant float LANE_NUMBERS[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

INLINE void read_row(Vector *row, global const float *middle) {
#pragma unroll
    for (int n = 0; n < 3; n++)
        row[n] = load_vector(0, middle + n - 1);
}

// Sweeps one row and returns the sum of its changes.
INLINE float sweep_row(global float *next, global const float *above, global const float *middle,
                       global const float *below, global const float *image, int cols, float3 flow) {
    Vector changes = 0.0f;
    for (int j = 0; j < cols; j += LANES) {
        Vector rows[3][3];
        read_row(rows[0], above + j);
        read_row(rows[1], middle + j);
        read_row(rows[2], below + j);
        const Vector value = next_value(rows[0], rows[1], rows[2], load_vector(0, image + j), flow);
        changes += load_vector(0, LANE_NUMBERS) < (float)(cols - j) ? fabs(value - rows[1][1]) : (Vector)0.0f;
        store_vector(value, 0, next + j);
    }
    next[-1] = next[0];
    next[cols] = next[cols - 1];

    float lanes[LANES], sum = 0.0f;
    store_vector(changes, 0, lanes);
#pragma unroll
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

kernel void simd(IMGVF_PARAMETERS, global float *planes, global const ulong *starts) {
    const Window window = own_window(windows);
    const float3 flow = (float3)(vx, vy, 1.0f / e);
    const long pitch = (window.cols + LANES - 1) / LANES * LANES + 2 * LANES, plane = pitch * window.rows;
    global float *padded = planes + starts[get_group_id(0)] + LANES, *old = padded + plane, *next = old + plane;
    for (int i = 0; i < window.rows; i++)
        for (int j = -LANES; j < pitch - LANES; j++)
            padded[i * pitch + j] = old[i * pitch + j] = next[i * pitch + j] =
                image[window.offset + i * window.cols + clamp(j, 0, window.cols - 1)];

    uint sweep = 0;
    float change;
    do {
        change = 0.0f;
        for (int i = 0; i < window.rows; i++)
            change += sweep_row(next + i * pitch, old + max(i - 1, 0) * pitch, old + i * pitch,
                                old + min(i + 1, window.rows - 1) * pitch, padded + i * pitch, window.cols, flow);
        global float *swept = next;
        next = old;
        old = swept;
    } while (++sweep < limit && change / (window.rows * window.cols) > cutoff);

    for (int i = 0; i < window.rows; i++)
        for (int j = 0; j < window.cols; j++)
            field[window.offset + i * window.cols + j] = old[i * pitch + j];
    sweeps[get_group_id(0)] = sweep;
}
