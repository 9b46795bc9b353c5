// Tiles that stay in registers, as patch.cl describes, one on each compute unit. Whenever the halos are used up,
// neighbours send each other new ones, so all work-groups must run at the same time.
//
// The mail is two planes, which start as zeros and take turns. Each has a box for every quad of the grid, in strips
// that are a cache line wide. A quad moves in one access, as it does on NVIDIA's GPUs, and tells whether it is new, so
// there are no flags and no fences: cells are scaled to below 2, which frees their exponent's top bit, and in a quad's
// first cell that bit changes each time a plane is used. No box is overwritten before it is read, since a tile sends
// round r + 2 only once it has round r + 1 from all its readers, who sent that after reading round r.

#include "hotspot/patch.cl"

#define STRIP 8
#define SCALE 0x1p-64f
#define STAMP 0x40000000u

// Whether a tile needs this cell of the patch, as its own or in its halo.
INLINE bool needs(Span span, int offset, int n) {
    return span.first + offset >= span.start - span.halo && span.first + offset < n;
}

// Whether it is within a halo's width of another tile.
INLINE bool is_near_edge(Span span, int offset, int n) {
    const int at = span.first + offset;
    return (span.start > 0 && at < span.start + span.halo) || (span.end < n && at >= span.end - span.halo);
}

// A bit for each quad of the patch.
typedef uint Quads;
#define QUAD_BIT(row, quad) ((Quads)1 << ((row)*QUADS + (quad)))

INLINE void set_stamps(Patch *patch, uint stamp) {
#pragma unroll
    for (int row = 0; row < ROWS; row++)
#pragma unroll
        for (int quad = 0; quad < QUADS; quad++)
            patch->cells[row][4 * quad] = as_float((as_uint(patch->cells[row][4 * quad]) & ~STAMP) | stamp);
}

// All quads are asked for at once, and again until none is old.
INLINE void exchange(Patch *patch, Quads sent, Quads received, volatile global float4 *boxes, uint stamp) {
    set_stamps(patch, stamp);
#pragma unroll
    for (int row = 0; row < ROWS; row++)
#pragma unroll
        for (int quad = 0; quad < QUADS; quad++)
            if (sent & QUAD_BIT(row, quad))
                boxes[row * STRIP + quad] = get_quad(patch->cells[row], quad);
#if SHUFFLE
    await_mail();
#endif
    uint stale;
    do {
#pragma unroll
        for (int row = 0; row < ROWS; row++)
#pragma unroll
            for (int quad = 0; quad < QUADS; quad++)
                if (received & QUAD_BIT(row, quad))
                    set_quad(patch->cells[row], quad, boxes[row * STRIP + quad]);
        stale = 0;
#pragma unroll
        for (int row = 0; row < ROWS; row++)
#pragma unroll
            for (int quad = 0; quad < QUADS; quad++)
                stale |= as_uint(patch->cells[row][4 * quad]) ^ stamp;
    } while (stale & STAMP);
    set_stamps(patch, 0);
}

kernel void resident(int n, int steps, int halo, global const float4 *restrict power,
                     global const float4 *restrict from, global float4 *restrict to, WEIGHTS_PARAMETERS,
                     global float4 *mail) {
    local Edges edges[2];
    const Place place = own_place(n, halo);
    Quads sent = 0, received = 0;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
#pragma unroll
        for (int quad = 0; quad < QUADS; quad++) {
            const bool is_owned = owns(place.y, row) && owns(place.x, 4 * quad);
            if (is_owned && (is_near_edge(place.y, row, n) || is_near_edge(place.x, 4 * quad, n)))
                sent |= QUAD_BIT(row, quad);
            if (!is_owned && needs(place.y, row, n) && needs(place.x, 4 * quad, n))
                received |= QUAD_BIT(row, quad);
        }

    Patch patch;
    load_patch(&patch, place, power, from, WEIGHTS, SCALE);
    const int quad = place.x.first / 4, plane = (n + 4 * STRIP - 1) / (4 * STRIP) * n * STRIP;
    mail += (quad / STRIP * n + place.y.first) * STRIP + quad % STRIP;
    const int depth = get_num_groups(0) * get_num_groups(1) > 1 ? halo : steps;
    for (int round = 0, turn = 0; round * depth < steps; round++) {
        turn = take_steps(&patch, place, min(depth, steps - round * depth), WEIGHTS, edges, turn);
        if ((round + 1) * depth < steps)
            exchange(&patch, sent, received, mail + (round & 1) * plane, round & 2 ? 0 : STAMP);
    }
    store_patch(&patch, place, to, SCALE);
}
