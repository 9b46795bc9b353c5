// The step and the slot of each entry in `tiles`: by column as far as possible, and with no slot twice in a step.
//
// Every band has `depth` steps. An entry's ideal one follows from how many of the band's entries have lower columns,
// which a histogram of `buckets` gives nearly enough. If its slot is busy then, it waits. About as many entries come
// late to a step as leave it, so steps stay even. The second dimension of a grid is the band.
//
// GROUP   the work-items of a group

#include "common/group-scan.cl"
#include "spmv-csr/prepare/facts.cl"
#include "spmv-csr/prepare/piece.cl"
#include "spmv-csr/tile.cl"

typedef struct {
    // The most entries of a slot, the extra slots that this makes, and the rows that have those.
    uint per_slot, extras, listed;
} Band;

// A column's place among the buckets, in 256ths of one.
INLINE uint place_of(uint column, uint2 range, uint buckets) {
    return min((uint)((column - range.x + 0.5f) * (256.0f * buckets / (range.y - range.x + 1))), 256 * buckets - 1);
}

kernel void count_columns(global const uint *restrict columns, CUTS, global const uint2 *restrict ranges, uint buckets,
                          global uint *restrict histogram) {
    const uint band = get_global_id(1), entry = cuts[band].entry + get_global_id(0);
    if (entry < cuts[band + 1].entry)
        atomic_inc(histogram + 2 * (band * buckets + place_of(columns[entry], ranges[band], buckets) / 256));
}

// Gives rows up to `wanted` extra slots in all, by their lengths, or as many as there is room for among `slots`.
GROUP_KERNEL share_slots(uint rows, global const uint *restrict starts, CUTS, uint slots, uint wanted,
                         global Band *restrict bands, uint list_room, global Extras *restrict lists) {
    local uint2 sums[GROUP];
    const uint band = get_group_id(1);
    const Piece piece = piece_of(cuts, band);
    const uint per_slot = (piece.end - piece.first) / min(wanted, slots - piece.rows - 1) + 1;
    uint2 total = 0;
    for (uint done = 0; done <= piece.rows; done += GROUP) {
        const uint row = done + get_local_id(0);
        const uint2 own = row <= piece.rows ? entries_of(piece, starts, rows, row) : 0;
        const uint extras = own.y > own.x ? (own.y - own.x - 1) / per_slot : 0;
        const uint2 before = group_scan(sums, (uint2)(extras, extras > 0), &total);
        const Extras listed = {row, before.x, before.x + extras, 0};
        if (extras)
            lists[band * list_room + before.y] = listed;
    }
    const Band all = {per_slot, total.x, total.y};
    if (get_local_id(0) == 0)
        bands[band] = all;
}

// The row that has an extra slot, and which of its slots that is.
INLINE uint2 owner_of(global const Extras *list, uint listed, uint extra) {
    uint low = 0, high = listed - 1;
    while (low < high) {
        const uint middle = (low + high) / 2;
        if (list[middle].end <= extra)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint2)(list[low].row, extra - list[low].first + 1);
}

// A work-item takes a slot's entries in order. Each gets (step, slot + 2^16 * its place among those of the step), where
// the places are in no fixed order. `histogram` has been scanned, and `sizes` counts the entries of each step.
kernel void assign_steps(uint rows, global const uint *restrict starts, global const uint *restrict columns, CUTS,
                         global const uint2 *restrict ranges, uint buckets, global const uint2 *restrict histogram,
                         global const Band *restrict bands, uint list_room, global const Extras *restrict lists,
                         uint depth, global uint *restrict sizes, global uint2 *restrict places) {
    const uint index = get_global_id(1), slot = get_global_id(0);
    const Piece piece = piece_of(cuts, index);
    const Band band = bands[index];
    if (slot > piece.rows + band.extras)
        return;
    const uint2 owner =
        slot > piece.rows ? owner_of(lists + index * list_room, band.listed, slot - piece.rows - 1) : (uint2)(slot, 0);
    const uint2 own = entries_of(piece, starts, rows, owner.x), range = ranges[index];
    if (own.y <= own.x)
        return;
    const uint stride = (own.y - own.x - 1) / band.per_slot + 1;
    const float steps_per_entry = (float)depth / (piece.end - piece.first);
    histogram += index * buckets;

    uint free = 0, entry = own.x + owner.y;
#pragma unroll 4
    for (uint left = (own.y - entry + stride - 1) / stride; left; left--, entry += stride) {
        const uint place = place_of(columns[entry], range, buckets), lower = histogram[place / 256].x;
        const float rank = lower - piece.first + (histogram[place / 256 + 1].x - lower) * (place % 256 / 256.0f);
        const uint step = max(min((uint)(rank * steps_per_entry), depth - left), free);
        places[entry] = (uint2)(index * depth + step, atomic_inc(sizes + index * depth + step) << 16 | slot);
        free = step + 1;
    }
}
