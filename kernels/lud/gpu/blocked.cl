// A step of 32 within a block of rows and columns. After each block, sgemm's `warp-tile` updates the rest of the
// matrix.
//
// A work-group takes some lines of L or of U, and the 32 that cross the diagonal. It subtracts the block's earlier
// steps from them, and eliminates, with the values in registers and one barrier for each pivot. Every work-group
// factors the diagonal for itself, to the same bits, which saves a launch. Since the others still read it, the first
// one stores it aside until the end.
//
// LINES   the lines of a work-group beyond the diagonal, a multiple of 32

#include "lud/gpu/lines.cl"

// A work-item has every eighth value of every 32nd line. Its first line is the one that crosses the diagonal.
#define OWN_LINES (1 + LINES / DEPTH)
#define OWN_VALUES 4
#define GROUP 256

typedef float Values[OWN_LINES][OWN_VALUES];

typedef struct {
    global float *a;
    uint n, side;
    uint diagonal, first; // where the 32 lines on the diagonal start, and where the others do
} Share;

INLINE uint own_line(int i) {
    return get_local_id(0) / 8 + i * DEPTH;
}

INLINE uint own_value(int j) {
    return get_local_id(0) % 8 + j * 8;
}

// Where the 32 lines that hold a work-item's number `i` start in the matrix.
INLINE uint start_of(Share s, int i) {
    return i == 0 ? s.diagonal : s.first + (i - 1) * DEPTH;
}

// Beyond the matrix, its edge is repeated. Whatever comes of that stays there.
INLINE global float *address_of(Share s, uint side, uint line, uint k) {
    return s.a + place_of(side, min(line, s.n - 1), min(k, s.n - 1), s.n);
}

// The line and the quad that this work-item moves to local memory, so that neighbours read neighbours.
INLINE uint2 moved_quad(uint side) {
    const uint id = get_local_id(0);
    return side == LOWER ? (uint2)(id / 8, id % 8) : (uint2)(id % DEPTH, id / DEPTH);
}

INLINE float4 fetch_quad(Share s, uint side, uint line, uint k) {
    global const float *x = address_of(s, side, line + moved_quad(side).x, k + 4 * moved_quad(side).y);
    const uint gap = side == LOWER ? 1 : s.n;
    return (float4)(x[0], x[gap], x[2 * gap], x[3 * gap]);
}

// An earlier step: of the own lines, and last of the other side's lines that cross the diagonal.
INLINE void fetch_step(float4 *quads, Share s, uint k) {
#pragma unroll
    for (int i = 0; i < OWN_LINES; i++)
        quads[i] = fetch_quad(s, s.side, start_of(s, i), k);
    quads[OWN_LINES] = fetch_quad(s, !s.side, s.diagonal, k);
}

INLINE void stash_step(local Line *lines, local Line *opposite, const float4 *quads, uint side) {
#pragma unroll
    for (int i = 0; i < OWN_LINES; i++)
        lines[i * DEPTH + moved_quad(side).x].quads[moved_quad(side).y] = quads[i];
    opposite[moved_quad(!side).x].quads[moved_quad(!side).y] = quads[OWN_LINES];
}

INLINE void subtract_step(Values x, local const Line *lines, local const Line *opposite) {
#pragma unroll 2
    for (int quad = 0; quad < DEPTH / 4; quad++)
#pragma unroll
        for (int i = 0; i < OWN_LINES; i++)
#pragma unroll
            for (int j = 0; j < OWN_VALUES; j++) {
                const float4 u = lines[own_line(i)].quads[quad], v = opposite[own_value(j)].quads[quad];
                x[i][j] = fma(-u.w, v.w, fma(-u.z, v.z, fma(-u.y, v.y, fma(-u.x, v.x, x[i][j]))));
            }
}

// Shows the others this work-item's part of line k and of value k, which is among its values number `j`.
INLINE void show_pivot(Values x, local Line *lines, local Line *pivots, uint k, int j) {
#pragma unroll
    for (int i = 0; i < OWN_LINES; i++)
        if (own_value(j) == k)
            lines[own_line(i)].values[k] = x[i][j];
    if (own_line(0) == k)
        pivots[k].quads[own_value(0)] = (float4)(x[0][0], x[0][1], x[0][2], x[0][3]);
}

// Of the two factors of each product, the one from L is divided by the pivot.
INLINE void eliminate(Values x, uint side, local const Line *lines, local const Line *pivots, uint k, int first) {
    const float reciprocal = 1.0f / lines[k].values[k];
    const float4 across = pivots[k].quads[own_value(0)] * (side == UPPER ? reciprocal : 1.0f);
#pragma unroll
    for (int i = 0; i < OWN_LINES; i++) {
        const float along = lines[own_line(i)].values[k] * (side == LOWER ? reciprocal : 1.0f);
#pragma unroll
        for (int j = first; j < OWN_VALUES; j++) {
            const float next = j > first || own_value(j) > k ? fma(-along, component(across, j), x[i][j]) : along;
            x[i][j] = (i > 0 || own_line(0) > k) && (j > first || own_value(j) >= k) ? next : x[i][j];
        }
    }
}

// Even work-groups take L, and odd ones U. The block starts at `block`, and this step at `diagonal`.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void factor_step(global float *a, uint n, uint block,
                                                                           uint diagonal, global float *aside) {
    local Line lines[DEPTH + LINES], opposite[DEPTH];
    const Share s = {a, n, get_group_id(0) % 2, diagonal, diagonal + DEPTH + get_group_id(0) / 2 * LINES};
    Values x;
    float4 quads[OWN_LINES + 1];
#pragma unroll
    for (int i = 0; i < OWN_LINES; i++)
#pragma unroll
        for (int j = 0; j < OWN_VALUES; j++)
            x[i][j] = *address_of(s, s.side, start_of(s, i) + own_line(0), diagonal + own_value(j));
    if (block < diagonal)
        fetch_step(quads, s, block);
    for (uint k = block; k < diagonal; k += DEPTH) {
        stash_step(lines, opposite, quads, s.side);
        fetch_step(quads, s, min(k + DEPTH, diagonal - DEPTH));
        barrier(CLK_LOCAL_MEM_FENCE);
        subtract_step(x, lines, opposite);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int j = 0; j < OWN_VALUES; j++) {
#pragma unroll 1
        for (uint k = 8 * j; k < 8 * j + 8; k++) {
            show_pivot(x, lines, opposite, k, j);
            barrier(CLK_LOCAL_MEM_FENCE);
            eliminate(x, s.side, lines, opposite, k, j);
        }
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
#pragma unroll
    for (int j = 0; j < OWN_VALUES; j++) {
        if (get_group_id(0) == 0)
            aside[(diagonal + own_line(0)) * DEPTH + own_value(j)] = x[0][j];
#pragma unroll
        for (int i = 1; i < OWN_LINES; i++)
            if (start_of(s, i) + own_line(0) < n)
                a[place_of(s.side, start_of(s, i) + own_line(0), diagonal + own_value(j), n)] = x[i][j];
    }
}

kernel void place_diagonal(global float *a, uint n, global const float *aside) {
    const uint row = get_global_id(0) / DEPTH, column = row / DEPTH * DEPTH + get_global_id(0) % DEPTH;
    if (row < n && column < n)
        a[place_of(LOWER, row, column, n)] = aside[get_global_id(0)];
}
