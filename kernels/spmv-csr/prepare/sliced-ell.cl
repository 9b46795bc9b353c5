// Makes the format of `sliced-ell`, whose slices have `height` rows. With `is_sorted`, `order` has the row in each
// place.
//
// GROUP    the work-items of a group
// TEAM     those that outline a slice
// WINDOW   the rows that are sorted together

#include "spmv-csr/number.cl"
#include "spmv-csr/prepare/facts.cl"

typedef uint Key;
#include "common/group-sort.cl"

// PoCL would print a warning for each loop that it chooses not to unroll.
#pragma clang diagnostic ignored "-Wpass-failed"

// Slices that are wider share no offsets, since one group would take long to compare them.
#define WIDEST_SHARED 8192

typedef struct {
    uint width, lowest, highest;
    // A hash of its offsets, and later the first slice that has the same.
    uint like;
} Outline;

#define SLICES                                                                                                         \
    uint rows, uint height, global const uint *restrict starts, global const uint *restrict columns, uint is_sorted,   \
        global const uint *restrict order

// The first entry and the length of the row in a place.
#define ROW_IN(place) row_in(place, rows, starts, is_sorted, order)
INLINE uint2 row_in(uint place, uint rows, global const uint *starts, bool is_sorted, global const uint *order) {
    if (place >= rows)
        return 0;
    const uint row = is_sorted ? order[place] : place;
    return (uint2)(starts[row], starts[row + 1] - starts[row]);
}

// The work-items that go along a row together, so that a group both reads and writes whole sectors.
INLINE uint along(uint height) {
    return max(GROUP / height, min(4u, (uint)GROUP));
}

INLINE uint mix_in(uint hash, uint word) {
    hash = (hash ^ word) * 0x9e3779b1u;
    return hash ^ hash >> 15;
}

// The longest rows come first, and those of one length keep their order.
GROUP_KERNEL sort_rows(uint rows, global const uint *restrict starts, global uint *restrict order) {
    local Key keys[WINDOW];
    const uint first = get_group_id(0) * WINDOW, count = min(rows - first, (uint)WINDOW), most = UINT_MAX / WINDOW;
    for (uint at = get_local_id(0); at < count; at += GROUP)
        keys[at] = (most - min(starts[first + at + 1] - starts[first + at], most)) * WINDOW + at;
    group_sort(keys, count);
    for (uint at = get_local_id(0); at < count; at += GROUP)
        order[first + at] = first + keys[at] % WINDOW;
}

// The hash is of the rows' lengths and ends alone. `table` has a word for each slice, and gets the first with each
// hash, counted from the end.
GROUP_KERNEL outline_slices(SLICES, uint slices, global Outline *restrict outlines, global uint *restrict table,
                            FACTS) {
    local Outline parts[GROUP];
    local uint span;
    const uint id = get_local_id(0), slice = get_global_id(0) / TEAM;
    Outline own = {0, UINT_MAX, 0, 0};
    if (id == 0)
        span = 0;
    const uint2 top = ROW_IN(slice * height);
    const uint origin = top.y ? columns[top.x] : 0;
#pragma unroll 4
    for (uint place = id % TEAM; place < height; place += TEAM) {
        const uint2 row = ROW_IN(slice * height + place);
        const uint low = row.y ? columns[row.x] : UINT_MAX, high = row.y ? columns[row.x + row.y - 1] : 0;
        own.width = max(own.width, row.y), own.lowest = min(own.lowest, low), own.highest = max(own.highest, high);
        own.like = mix_in(mix_in(mix_in(own.like, row.y + 1), row.y ? low - origin : 0), row.y ? high - origin : 0);
    }
    parts[id] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id % TEAM == 0 && slice < slices) {
        for (uint other = id + 1; other < id + TEAM; other++) {
            own.width = max(own.width, parts[other].width), own.like = mix_in(own.like, parts[other].like);
            own.lowest = min(own.lowest, parts[other].lowest), own.highest = max(own.highest, parts[other].highest);
        }
        own.lowest = min(own.lowest, own.highest), own.like = mul_hi(own.like, slices);
        outlines[slice] = own;
        atomic_max(table + own.like, slices - slice);
        atomic_max(&span, own.highest - own.lowest);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 0)
        atomic_max(facts + SPAN, span);
}

// A group compares its slice with the first of that hash, and counts the positions of its values and of its own
// offsets.
GROUP_KERNEL share_offsets(SLICES, global Outline *outlines, global const uint *restrict table,
                           global uint2 *restrict counts) {
    local uint differs;
    const uint id = get_local_id(0), slice = get_group_id(0), team = along(height);
    const Outline own = outlines[slice];
    const uint other = get_num_groups(0) - table[own.like], shift = own.lowest - outlines[other].lowest;
    const bool is_candidate = other != slice && own.width <= WIDEST_SHARED && own.width == outlines[other].width;
    if (id == 0)
        differs = !is_candidate;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint bits = 0;
    for (uint place = id / team; is_candidate && place < height; place += GROUP / team) {
        const uint2 row = ROW_IN(slice * height + place), theirs = ROW_IN(other * height + place);
        bits |= row.y ^ theirs.y;
#pragma unroll 4
        for (uint left = turns(min(row.y, theirs.y), id % team, team), at = id % team; left; left--, at += team)
            bits |= columns[row.x + at] ^ (columns[theirs.x + at] + shift);
    }
    if (bits)
        atomic_or(&differs, 1);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (id == 0) {
        outlines[slice].like = differs ? slice : other;
        counts[slice] = (uint2)(own.width, differs ? own.width : 0);
    }
}

// In place of that and the scan: every slice is as wide as the widest, and has its own offsets.
kernel void widen_slices(uint slices, uint width, global Outline *restrict outlines, global uint2 *restrict counts) {
    const uint slice = get_global_id(0);
    if (slice < slices)
        outlines[slice].width = width, outlines[slice].like = slice, counts[slice] = slice * width;
}

// `counts` have been scanned. Several groups share a wide slice, in the second dimension.
GROUP_KERNEL fill_slices(SLICES, global const Number *restrict values, uint lanes, uint run, uint is_near,
                         global const Outline *restrict outlines, global const uint2 *restrict counts,
                         global uint4 *restrict headers, global uint *restrict offsets,
                         global Number *restrict stored) {
    const uint id = get_local_id(0), slice = get_group_id(0), team = along(height), pack = height / lanes;
    const uint member = get_group_id(1) * team + id % team, members = get_num_groups(1) * team;
    const Outline own = outlines[slice];
    const uint first = counts[slice].x, first_offset = counts[own.like].y / run, positions = own.width / run;
    if (id == 0 && member == 0)
        headers[slice] = (uint4)(first / run, first_offset, positions, own.lowest);

    for (uint cell = id / team; cell < height; cell += GROUP / team) {
        const uint2 row = ROW_IN(slice * height + cell % pack * lanes + cell / pack);
#pragma unroll 4
        for (uint left = turns(own.width, member, members), at = member; left; left--, at += members)
            stored[(first + at) * height + cell] = at < row.y ? values[row.x + at] : 0;
        for (uint at = member; own.like == slice && at < positions; at += members) {
            const uint offset = at * run < row.y ? columns[row.x + at * run] - own.lowest : 0;
            if (is_near)
                ((global ushort *)offsets)[(first_offset + at) * height + cell] = offset;
            else
                offsets[(first_offset + at) * height + cell] = offset;
        }
    }
}
