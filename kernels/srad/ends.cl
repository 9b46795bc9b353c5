// What comes before and after the steps, for the variants that make a launch of each.
//
//   add_up     sums J = exp(I / 255)
//   centre     writes the mean, writes J - mean and sums its squares
//   compress   writes 255 ln J
//
// Between them the rows are `pitch` floats apart, a multiple of LANES, and are padded with zeros. The picture's own
// rows and columns are `down` and `along` floats apart, so that a narrow picture can be worked on transposed.
//
// LANES, GROUP   see common/vector.cl and sums.cl

#include "srad/long-sum.cl"
#include "srad/sums.cl"

#define LAYOUT uint rows, uint columns, uint pitch, uint down, uint along

// Each group takes a run of the vectors.
#define FOR_OWN_VECTORS(at)                                                                                            \
    const uint each = CEIL_DIV(pitch / LANES * rows, (uint)get_num_groups(0) * GROUP) * GROUP;                         \
    const uint first = get_group_id(0) * each, end = min(first + each, pitch / LANES * rows);                          \
    for (uint at = first + get_local_id(0); at < end; at += GROUP)

// J - shift in the vector of that number.
INLINE Vector exposed(LAYOUT, global const float *picture, uint at, float shift) {
    const uint row = at * LANES / pitch, column = at * LANES - row * pitch;
    global const float *from = picture + row * down + column * along;
    Vector levels;
    if (along == 1 && column + LANES <= columns) {
        levels = load_vector(0, from);
    } else {
        float lanes[LANES];
#pragma unroll
        for (uint i = 0; i < LANES; i++)
            lanes[i] = from[min(i, columns - 1 - column) * along];
        levels = load_vector(0, lanes);
    }
    return lane_numbers() < (int)(columns - column) ? exp(levels * (1.0f / 255.0f)) - shift : 0.0f;
}

kernel void add_up(LAYOUT, global const float *restrict picture, global float *restrict sums) {
    local Tally tally;
    LongSum own = {0.0f, 0.0f};
    FOR_OWN_VECTORS(at) {
        add(&own, exposed(rows, columns, pitch, down, along, picture, at, 0.0f));
    }
    leave_sum(&tally, sum_of_lanes(own.sum), sums);
}

kernel void centre(LAYOUT, float share, global const float *restrict picture, global const float *restrict sums,
                   global float *restrict mean, global Vector *restrict j, global float *restrict squares) {
    local Tally tally;
    const float shift = collect_sums(&tally, sums) * share;
    LongSum own = {0.0f, 0.0f};
    FOR_OWN_VECTORS(at) {
        const Vector deviation = exposed(rows, columns, pitch, down, along, picture, at, shift);
        j[at] = deviation;
        add(&own, deviation * deviation);
    }
    if (get_global_id(0) == 0)
        *mean = shift;
    leave_sum(&tally, sum_of_lanes(own.sum), squares);
}

kernel void compress(LAYOUT, global const float *restrict mean, global const Vector *restrict j,
                     global float *restrict picture) {
    FOR_OWN_VECTORS(at) {
        const uint row = at * LANES / pitch, column = at * LANES - row * pitch;
        global float *to = picture + row * down + column * along;
        const Vector levels = 255.0f * log(j[at] + *mean);
        if (along == 1 && column + LANES <= columns) {
            store_vector(levels, 0, to);
        } else {
            float lanes[LANES];
            store_vector(levels, 0, lanes);
#pragma unroll
            for (uint i = 0; i < LANES; i++)
                if (column + i < columns)
                    to[i * along] = lanes[i];
        }
    }
}
