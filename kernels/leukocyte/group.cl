// What the kernels with one pixel at a time and a tree reduction share.
//
// GROUP   the work-items in a group, a power of two
// FIELD   the address space that the field is swept in

typedef float Value, Term;
#include "common/group-sum.cl"
#include "leukocyte/imgvf.cl"

INLINE float next_pixel(FIELD const float *w, Window window, int index, float image, float3 flow) {
    const int i = index / window.cols, j = index - i * window.cols;
    const int rows[3] = {max(i - 1, 0), i, min(i + 1, window.rows - 1)};
    const int cols[3] = {max(j - 1, 0), j, min(j + 1, window.cols - 1)};
    float around[3][3];
#pragma unroll
    for (int n = 0; n < 9; n++)
        around[n / 3][n % 3] = w[rows[n / 3] * window.cols + cols[n % 3]];
    return next_value(around[0], around[1], around[2], image, flow);
}
