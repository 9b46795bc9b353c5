// Rodinia's design: a work-item for each pixel, and every intermediate value in global memory. In each step
//
//   prepare    writes each pixel's deviation from `shift`, and its square
//   reduce     sums both in place, GROUP to 1, and is launched until one pair is left, from which the host finds q0
//   measure    writes the four differences and the coefficient
//   update     adds the flows
//
// Neighbours are found through tables of rows and columns, which repeat the picture's edges.
//
// GROUP   the work-items in a group, a power of two

kernel void expose(uint pixels, global const float *restrict picture, global float *restrict j) {
    const uint at = get_global_id(0);
    if (at < pixels)
        j[at] = exp(picture[at] / 255.0f);
}

kernel void prepare(uint pixels, float shift, global const float *restrict j, global float *restrict sums,
                    global float *restrict squares) {
    const uint at = get_global_id(0);
    if (at < pixels) {
        const float deviation = j[at] - shift;
        sums[at] = deviation;
        squares[at] = deviation * deviation;
    }
}

// The `count` terms lie `stride` apart. Each group leaves its total in the place of its first, and the
// first group also in `totals`.
kernel void reduce(uint count, uint stride, global float *restrict sums, global float *restrict squares,
                   global float *restrict totals) {
    local float own_sums[GROUP], own_squares[GROUP];
    const uint id = get_local_id(0), term = get_global_id(0);
    own_sums[id] = term < count ? sums[term * stride] : 0.0f;
    own_squares[id] = term < count ? squares[term * stride] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint gap = 1; gap < GROUP; gap *= 2) {
        if (id % (2 * gap) == 0) {
            own_sums[id] += own_sums[id + gap];
            own_squares[id] += own_squares[id + gap];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0) {
        sums[term * stride] = own_sums[0];
        squares[term * stride] = own_squares[0];
    }
    if (term == 0)
        totals[0] = own_sums[0], totals[1] = own_squares[0];
}

kernel void measure(uint rows, uint columns, float q0, global const uint *row_above, global const uint *row_below,
                    global const uint *column_left, global const uint *column_right, global const float *j,
                    global float *north, global float *south, global float *west, global float *east, global float *c) {
    const uint at = get_global_id(0), row = at / columns, column = at % columns;
    if (row >= rows)
        return;
    const float own = j[at];
    const float n = j[row_above[row] * columns + column] - own, s = j[row_below[row] * columns + column] - own;
    const float w = j[row * columns + column_left[column]] - own, e = j[row * columns + column_right[column]] - own;
    const float gradient = (n * n + s * s + w * w + e * e) / (own * own), laplacian = (n + s + w + e) / own;
    const float smoothed = 1.0f + 0.25f * laplacian;
    const float q = (0.5f * gradient - 0.0625f * laplacian * laplacian) / (smoothed * smoothed);
    north[at] = n, south[at] = s, west[at] = w, east[at] = e;
    // The usual 1 / (1 + (q - q0) / (q0 (1 + q0))) cancels where q is far below a tiny q0.
    c[at] = min(q0 * (1.0f + q0) / (q0 * q0 + q), 1.0f);
}

kernel void update(uint rows, uint columns, float rate, global const uint *row_below, global const uint *column_right,
                   global const float *north, global const float *south, global const float *west,
                   global const float *east, global const float *c, global float *j) {
    const uint at = get_global_id(0), row = at / columns, column = at % columns;
    if (row >= rows)
        return;
    const float c_south = c[row_below[row] * columns + column], c_east = c[row * columns + column_right[column]];
    j[at] += rate * (c[at] * north[at] + c_south * south[at] + c[at] * west[at] + c_east * east[at]);
}

kernel void compress(uint pixels, global const float *restrict j, global float *restrict picture) {
    const uint at = get_global_id(0);
    if (at < pixels)
        picture[at] = 255.0f * log(j[at]);
}
