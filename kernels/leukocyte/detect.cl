// Finding cells: the gradient inverse coefficient of variation (GICOV) of circles around each pixel, and its dilation.
//
// All planes are rows x cols, and a work-item takes LANES neighbours in a row. Scores exist MARGIN or more from every
// edge and are zero elsewhere, so neither circles nor the dilation's disc need a test: a lane without a score may read
// from a neighbouring row, but never from outside the plane.

#include "common/inline.cl"
#include "common/vector.cl"

#define POINTS 150
#define RADII 7
#define MARGIN 22
#define REACH 12

// Central differences, and one-sided ones at the edges. The grid is flat.
kernel void gradient(global const float *restrict frame, global float *restrict gx, global float *restrict gy, int rows,
                     int cols) {
    const int index = get_global_id(0), y = index / cols, x = index % cols;
    if (index >= rows * cols)
        return;
    const int left = max(x - 1, 0), right = min(x + 1, cols - 1), up = max(y - 1, 0), down = min(y + 1, rows - 1);
    gx[index] = (frame[y * cols + right] - frame[y * cols + left]) / (right - left);
    gy[index] = (frame[down * cols + x] - frame[up * cols + x]) / (down - up);
}

// Whether any of this work-item's pixels has a score. The grid is (vector of a row, row).
INLINE bool is_scored(int rows, int cols) {
    const int x = get_global_id(0) * LANES, y = get_global_id(1);
    return y >= MARGIN && y < rows - MARGIN && x + LANES > MARGIN && x < cols - MARGIN;
}

INLINE void store_scored(global float *plane, Vector values, int cols) {
    const int x0 = get_global_id(0) * LANES;
    float lanes[LANES];
    store_vector(values, 0, lanes);
    for (int x = x0; x < min(x0 + LANES, cols); x++)
        plane[get_global_id(1) * cols + x] = x >= MARGIN && x < cols - MARGIN ? lanes[x - x0] : 0.0f;
}

// The outward gradient's mean over its deviation, on the circle where that is largest in size. `offsets` has the points
// of each circle, and `normals` their cosines and sines.
kernel void gicov(global const float *restrict gx, global const float *restrict gy, constant int *offsets,
                  constant float2 *normals, global float *restrict scores, int rows, int cols) {
    const int centre = get_global_id(1) * cols + get_global_id(0) * LANES;
    Vector best = 0.0f;
    for (int radius = 0; radius < RADII && is_scored(rows, cols); radius++) {
        Vector sum = 0.0f, squares = 0.0f;
#pragma unroll 5
        for (int k = 0; k < POINTS; k++) {
            const int at = centre + offsets[radius * POINTS + k];
            const Vector outward = load_vector(0, gx + at) * normals[k].x + load_vector(0, gy + at) * normals[k].y;
            sum += outward;
            squares += outward * outward;
        }
        const Vector mean = sum / POINTS, score = mean / sqrt((squares - sum * mean) / (POINTS - 1));
        // A flat circle gives NaN, which never wins.
        best = fabs(score) > fabs(best) ? score : best;
    }
    store_scored(scores, best, cols);
}

// The largest size of a score within REACH.
kernel void dilate(global const float *restrict scores, global float *restrict dilated, int rows, int cols) {
    const int centre = get_global_id(1) * cols + get_global_id(0) * LANES;
    Vector largest = 0.0f;
    for (int dy = -REACH; dy <= REACH && is_scored(rows, cols); dy++)
#pragma unroll
        for (int dx = -REACH; dx <= REACH; dx++)
            if (dx * dx + dy * dy <= REACH * REACH)
                largest = max(largest, fabs(load_vector(0, scores + centre + dy * cols + dx)));
    store_scored(dilated, largest, cols);
}
