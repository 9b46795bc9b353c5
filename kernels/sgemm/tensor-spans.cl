// Which steps of which tiles a work-group multiplies, and adding up the tiles that several share (stream-K).
//
// Work-groups take the first `whole` tiles in turn. The steps of the others are laid end to end, and each work-group
// takes `share` of them, so that the last wave leaves no multiprocessor idle. Nobody waits: a warp that has part of a
// tile stores its sums and counts itself in, and the last to arrive adds all parts, always in the same order.
//
// BAND         the tiles down C that are started before the next column of tiles, which keeps B in the L2 cache
// PERSISTENT   1 if a work-group may have several tiles. Without it, the compiler can see that it has one, which saves
//              enough registers for a second work-group
// STREAM       1 if any tiles are shared

#include "sgemm/tensor-steps.cl"

#define SHARING_PARAMETERS uint whole, uint share, global float4 *restrict parts, global uint *restrict counters

typedef struct {
    uint down, across, steps;
    uint whole, share;
    global float4 *parts;  // [work-group][its first or last span][quad of sums][work-item]
    global uint *counters; // [shared tile][warp], zero before and after a launch
} Schedule;

INLINE Schedule schedule_of(uint m, uint n, uint k, uint whole, uint share, global float4 *parts,
                            global uint *counters) {
    return (Schedule){
        (m + TILE_M - 1) / TILE_M, (n + TILE_WIDTH - 1) / TILE_WIDTH, steps_in(k), whole, share, parts, counters};
}

// Some steps of a tile.
typedef struct {
    uint tile, first, steps;
    uint down, across;
} Span;

// This work-group's span number `index`. Past the last, it has no steps.
INLINE Span span_at(Schedule s, uint index) {
    const uint group = get_group_id(0), groups = get_num_groups(0), tiles = s.down * s.across;
    Span span = {group + index * groups, 0, s.steps};
    if (STREAM && span.tile >= s.whole) {
        const uint start = group * s.share, shared = start / s.steps + index - s.whole / groups;
        const uint from = max(start, shared * s.steps), to = min(start + s.share, (shared + 1) * s.steps);
        span = (Span){s.whole + shared, from - shared * s.steps, sub_sat(to, from)};
    }
    if (span.tile >= tiles || (!PERSISTENT & (index > 0)))
        return (Span){0};
    // A thin C has short tiles, which the divisions would hold up.
    if (s.across == 1)
        return (Span){span.tile, span.first, span.steps, span.tile, 0};
    const uint top = span.tile / (BAND * s.across) * BAND, within = span.tile % (BAND * s.across);
    const uint height = BAND == 1 ? 1 : min((uint)BAND, s.down - top);
    span.down = top + within % height;
    span.across = within / height;
    return span;
}

// Adds the other work-groups' parts of a tile to these sums. It returns false if another will do that.
INLINE bool complete_tile(Schedule s, Span span, float *sums) {
    if (!STREAM || span.steps == s.steps)
        return true;
    const uint start = (span.tile - s.whole) * s.steps, first = start / s.share, last = (start + s.steps - 1) / s.share;
    const uint own = get_group_id(0), quads = TILE_WIDTH / 8;
    global float4 *parts = s.parts + get_local_id(0), *to = parts + (2 * own + (own * s.share < start)) * quads * 256;
    global uint *counter = s.counters + (span.tile - s.whole) * 8 + get_local_id(0) / 32;
    // The first two parts add up alike in either order, so their owners can start from their own registers.
    const bool keeps_own = own <= first + 1;
    if (!keeps_own || !have_others_arrived(counter, last - first + 1)) {
#pragma unroll
        for (int i = 0; i < quads; i++)
            to[i * 256] = (float4)(sums[4 * i], sums[4 * i + 1], sums[4 * i + 2], sums[4 * i + 3]);
        if (!is_last_to_arrive(counter, last - first + 1))
            return false;
    }
#pragma unroll
    for (int i = 0; i < 4 * quads; i++)
        sums[i] = keeps_own ? sums[i] : 0.0f;
    for (uint other = first; other <= last; other++) {
        if (keeps_own && other == own)
            continue;
        global const float4 *from = parts + (2 * other + (other * s.share < start)) * quads * 256;
#pragma unroll
        for (int i = 0; i < quads; i++) {
            const float4 part = read_fresh(from + i * 256);
#pragma unroll
            for (int j = 0; j < 4; j++)
                sums[4 * i + j] += component(part, j);
        }
    }
    return true;
}
