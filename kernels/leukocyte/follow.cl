// Following cells from one frame to the next: `cut_windows`, then an IMGVF kernel, then `move_snakes`.
//
// A cell's window is a square of odd side around where the cell is expected, and `windows` holds (offset, side, side)
// for each, as IMGVF takes them. Its snake is RAYS points, each at its own distance from the centre:
//
//       centre                point
//         o- - - - - -+--+--+--*--+--+--+
//
// Each point looks along its ray, three samples each way, for the ridge of a plane. The centre moves by the
// least-squares shift that explains what they all see: first in the field, which reaches far, and then in the sharper
// edge map. In the last steps, a point that is far from its ridge hardly counts, so that a neighbour's edge does not
// push the snake.
//
// `states` holds a State for each cell, and is all that passes from frame to frame. The constants are those of
// benchmarks/leukocyte/src/tracking/follow/snake.rs, which does the same in f64.
//
// GROUP   the work-items that share a snake, a power of two up to RAYS

typedef float4 Term;
#include "common/group-sum.cl"

#define RAYS 64
#define MOMENTUM 0.5f
#define FLOOR 0.2f
#define FIELD_STEPS 6
#define STEPS 16
#define WARY 8
#define FIELD_SPACING 1.0f
#define EDGE_SPACING 0.75f
#define GROWTH_RATE 0.25f
#define MOST_GROWTH 3.0f

// Where each part of a State is: the centre, the last move, what has been added to every radius, and the slope that
// each point ended on.
#define CENTRE 0
#define MOVE 2
#define GROWTH 4
#define SLOPES 5
#define STATE (SLOPES + RAYS)

INLINE float2 expected(global const float *state) {
    return vload2(0, state + CENTRE) + MOMENTUM * vload2(0, state + MOVE);
}

// The frame's x and y of the window's first pixel.
INLINE int2 corner_of(global const float *state, int side) {
    return convert_int2(floor(expected(state) + 0.5f)) - side / 2;
}

// Outside the frame, its edge is repeated.
INLINE float level(global const uchar *frame, int has_floats, int2 size, int2 at) {
    const int index = clamp(at.y, 0, size.y - 1) * size.x + clamp(at.x, 0, size.x - 1);
    return has_floats ? ((global const float *)frame)[index] : frame[index];
}

// A slope is the gradient away from the window's middle times the cell's scale, which makes it 1 on the cell's own
// edge. The edge map is slopes squeezed into FLOOR..1. The grid is (pixel, cell).
kernel void cut_windows(global const uchar *restrict frame, int has_floats, int rows, int cols,
                        global const uint *restrict windows, global const float *restrict scales,
                        global const float *restrict states, global float *restrict slopes,
                        global float *restrict edges) {
    const int index = get_global_id(0), cell = get_global_id(1), side = windows[3 * cell + 1];
    if (index >= side * side)
        return;
    const int2 own = (int2)(index % side, index / side), size = (int2)(cols, rows);
    const int2 at = corner_of(states + cell * STATE, side) + own, right = (int2)(1, 0), down = (int2)(0, 1);
    const float gx = level(frame, has_floats, size, at + right) - level(frame, has_floats, size, at - right);
    const float gy = level(frame, has_floats, size, at + down) - level(frame, has_floats, size, at - down);
    const float2 away = convert_float2(own - side / 2);
    const float outward = 0.5f * (gx * away.x + gy * away.y) / sqrt(fmax(away.x * away.x + away.y * away.y, 1.0f));
    const float slope = scales[cell] * outward, rise = fmax(slope, 0.0f);
    slopes[windows[3 * cell] + index] = slope;
    edges[windows[3 * cell] + index] = FLOOR + (1.0f - FLOOR) * rise / (rise + 1.0f);
}

// Bilinear, with the window's edge repeated.
INLINE float sample(global const float *plane, int side, float2 at) {
    at = fmin(fmax(at, 0.0f), side - 1.0f);
    // Oclgrind's `min` reads past a scalar that is beside a vector.
    const int2 first = min(convert_int2(at), (int2)(side - 2));
    const float2 share = at - convert_float2(first);
    plane += first.y * side + first.x;
    const float above = plane[0] + share.x * (plane[1] - plane[0]);
    const float below = plane[side] + share.x * (plane[side + 1] - plane[side]);
    return above + share.y * (below - above);
}

// How far along `outward` the ridge seems to be from a point: a centroid, which is near zero where the plane is flat.
INLINE float to_ridge(global const float *plane, int side, float2 point, float2 outward, float spacing) {
    float values[7], lowest = INFINITY, sum = 1e-4f, moment = 0.0f;
#pragma unroll
    for (int t = -3; t <= 3; t++) {
        values[t + 3] = sample(plane, side, point + t * spacing * outward);
        lowest = fmin(lowest, values[t + 3]);
    }
#pragma unroll
    for (int t = -3; t <= 3; t++) {
        const float height = values[t + 3] - lowest, weight = height * height * (1.0f - t * t / 16.0f);
        sum += weight;
        moment += t * weight;
    }
    return spacing * moment / sum;
}

// One group for each cell. A ray is what a pixel of distance to the ridge adds to the centre's x and y and to the
// growth, and then its own radius.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
move_snakes(global const uint *restrict windows, global const float4 *restrict rays, constant float2 *directions,
            global const float *restrict slopes, global const float *restrict edges, global const float *restrict field,
            global float *states) {
    local Term sums[GROUP];
    const int cell = get_group_id(0), offset = windows[3 * cell], side = windows[3 * cell + 1];
    global float *state = states + cell * STATE;
    global const float4 *own_rays = rays + cell * RAYS;
    const float2 before = vload2(0, state + CENTRE), corner = convert_float2(corner_of(state, side));
    const float growth = state[GROWTH];
    float2 centre = expected(state) - corner;
    Term shift;
    for (int step = 0; step < STEPS; step++) {
        global const float *plane = (step < FIELD_STEPS ? field : edges) + offset;
        const float spacing = step < FIELD_STEPS ? FIELD_SPACING : EDGE_SPACING;
        shift = 0.0f;
        for (int k = get_local_id(0); k < RAYS; k += GROUP) {
            const float2 point = centre + (own_rays[k].w + growth) * directions[k];
            const float distance = to_ridge(plane, side, point, directions[k], spacing);
            const float doubt = step < WARY ? 1.0f : 1.0f + distance * distance;
            shift += own_rays[k] * (distance / (doubt * doubt));
        }
        shift = group_sum(sums, shift);
        centre += shift.xy;
    }

    // Nobody may still be reading the old state.
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int k = get_local_id(0); k < RAYS; k += GROUP)
        state[SLOPES + k] = sample(slopes + offset, side, centre + (own_rays[k].w + growth) * directions[k]);
    if (get_local_id(0) == 0) {
        vstore2(corner + centre, 0, state + CENTRE);
        vstore2(corner + centre - before, 0, state + MOVE);
        state[GROWTH] = clamp(growth + GROWTH_RATE * shift.z, -MOST_GROWTH, MOST_GROWTH);
    }
}
