// A step in one launch, for CPUs. Each work-item is a group of its own, and takes a band of rows. It goes along a row
// in vectors, computing the coefficients of the next row and updating this one, so J is read once and written once.
// One row of coefficients is kept, in the first cache; wide pictures are cut into strips to let it fit.
//
// LANES   see common/vector.cl
// STRIP   the most columns of a strip, a multiple of LANES

#include "srad/long-sum.cl"

typedef Vector Real;

#include "srad/diffusion.cl"
#include "srad/sums.cl"

// A row and its neighbours, or itself in their place at the picture's edge.
typedef struct {
    global const float *above, *own, *below;
} Rows;

typedef struct {
    Vector own, north, south, west, east;
} Pixels;

INLINE Rows rows_at(global const float *j, uint row, uint rows, size_t pitch) {
    global const float *own = j + row * pitch;
    return (Rows){row > 0 ? own - pitch : own, own, row + 1 < rows ? own + pitch : own};
}

// The lanes of `own`, moved by one. The lane that is left over repeats its neighbour.
INLINE Vector moved(Vector own, int by) {
    return shuffle(own, WITH_LANES(as_uint, LANES)(clamp(lane_numbers() + by, (Lanes)0, (Lanes)(LANES - 1))));
}

// Only a vector `at_edge` may hold the first or the last column.
INLINE Pixels pixels_at(Rows rows, size_t x, size_t columns, bool at_edge) {
    const Vector own = *(global const Vector *)(rows.own + x);
    Vector west = (at_edge && x == 0 ? moved(own, -1) : *(global const Unaligned *)(rows.own + x - 1)) - own;
    Vector east =
        (at_edge && x + LANES >= columns ? moved(own, 1) : *(global const Unaligned *)(rows.own + x + 1)) - own;
    if (at_edge) {
        west = lane_numbers() < (int)(columns - x) ? west : 0.0f;
        east = lane_numbers() < (int)(columns - x) - 1 ? east : 0.0f;
    }
    const Vector north = *(global const Vector *)(rows.above + x), south = *(global const Vector *)(rows.below + x);
    return (Pixels){own, north - own, south - own, west, east};
}

INLINE Vector coefficients_at(Rows rows, size_t x, size_t columns, bool at_edge, Law law) {
    const Pixels p = pixels_at(rows, x, columns, at_edge);
    return coefficient(law, p.own, p.north, p.south, p.west, p.east);
}

// `c` points at this vector's coefficients, which give way to those of the row below.
INLINE Vector update(Rows own, Rows below, size_t x, size_t columns, bool at_edge, Law law, float rate, float *c,
                     global float *next_row) {
    const Vector c_south = coefficients_at(below, x, columns, at_edge, law);
    const Pixels p = pixels_at(own, x, columns, at_edge);
    const Vector flow = *(Vector *)c * (p.north + p.west) + *(Unaligned *)(c + 1) * p.east + c_south * p.south;
    const Vector next = p.own + rate * flow;
    *(Vector *)c = c_south;
    *(global Vector *)(next_row + x) = next;
    return next;
}

// Returns the sum of the new squares.
HOT float diffuse_band(uint rows, size_t columns, size_t pitch, uint first, uint end, const Law *shared, float rate,
                       global const float *j, global float *next_j) {
    const Law law = *shared;
    LongSum total = {0.0f, 0.0f};
    Vector vectors[STRIP / LANES + 1];
    float *c = (float *)vectors;
    for (size_t left = 0; left < pitch; left += STRIP) {
        const size_t right = min(left + STRIP, pitch), inner_end = min(right, pitch - LANES);
        for (size_t x = left; x < right; x += LANES)
            *(Vector *)(c + x - left) = coefficients_at(rows_at(j, first, rows, pitch), x, columns, true, law);
        for (uint row = first; row < end; row++) {
            const Rows own = rows_at(j, row, rows, pitch);
            const Rows below = {own.own, own.below, row + 2 < rows ? own.below + pitch : own.below};
            global float *next_row = next_j + row * pitch;
            *(Vector *)(c + right - left) = right < pitch ? coefficients_at(own, right, columns, true, law) : 0.0f;
            Vector next = update(own, below, left, columns, true, law, rate, c, next_row), sum = next * next;
            size_t x = left + LANES;
            for (; x < inner_end; x += LANES) {
                next = update(own, below, x, columns, false, law, rate, c + x - left, next_row);
                sum += next * next;
            }
            if (x < right) {
                next = update(own, below, x, columns, true, law, rate, c + x - left, next_row);
                sum += next * next;
            }
            add(&total, sum);
        }
    }
    return sum_of_lanes(total.sum);
}

kernel void diffuse(STEP) {
    const Law law = law_of(collect_sums(0, squares), share, *mean);
    const uint band = get_group_id(0), first = share_start(rows, 0, band), end = share_start(rows, 0, band + 1);
    next_squares[band] = diffuse_band(rows, columns, pitch, first, end, &law, rate, j, next_j);
}
