// Makes the format of `tiles` from its schedule. A step that has more than STEP entries is split.
//
// STEP   the most entries of a step

#include "spmv-csr/number.cl"
#include "spmv-csr/prepare/schedule.cl"

// An entry's column, and in the lower half its index.
typedef ulong Key;
#include "common/group-sort.cl"

// Steps begin at multiples of this many entries, so that their loads are aligned.
#define ALIGNMENT 32

// The room for each step, and the steps that it is split into.
kernel void size_steps(uint steps, global const uint *restrict sizes, global uint2 *restrict counts) {
    const uint step = get_global_id(0);
    if (step < steps)
        counts[step] = (uint2)((sizes[step] + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, (sizes[step] + STEP - 1) / STEP);
}

// From here on, `counts` have been scanned.
kernel void gather_steps(uint entries, global const uint *restrict columns, global const uint2 *restrict places,
                         global const uint2 *restrict counts, global Key *restrict gathered) {
    const uint entry = get_global_id(0);
    if (entry < entries)
        gathered[counts[places[entry].x].x + (places[entry].y >> 16)] = upsample(columns[entry], entry);
}

// Sorts each STEP entries of a step.
GROUP_KERNEL sort_steps(global const uint *restrict sizes, global const uint2 *restrict counts,
                        global Key *restrict gathered) {
    local Key keys[STEP];
    const uint size = sizes[get_group_id(0)];
    gathered += counts[get_group_id(0)].x;
    for (uint done = 0; done < size; done += STEP) {
        const uint count = min(size - done, (uint)STEP);
        for (uint at = get_local_id(0); at < count; at += GROUP)
            keys[at] = gathered[done + at];
        group_sort(keys, count);
        for (uint at = get_local_id(0); at < count; at += GROUP)
            gathered[done + at] = keys[at];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// How many of a step's keys are less than `key`. `known` is its own place, if it is one of them.
INLINE uint rank_of(global const Key *keys, uint size, Key key, uint known) {
    uint rank = 0;
    for (uint first = 0; first < size; first += STEP) {
        const bool is_known = known / STEP == first / STEP;
        uint low = is_known ? known : first, high = is_known ? known : min(size, first + STEP);
        while (low < high) {
            const uint middle = (low + high) / 2;
            if (keys[middle] < key)
                low = middle + 1;
            else
                high = middle;
        }
        rank += low - first;
    }
    return rank;
}

GROUP_KERNEL fill_steps(global const Number *restrict values, global const uint2 *restrict places,
                        global const uint *restrict sizes, global const uint2 *restrict counts,
                        global const Key *restrict gathered, global uint4 *restrict steps, global uint *restrict keys,
                        global ushort *restrict depths, global Number *restrict stored) {
    const uint id = get_local_id(0), size = sizes[get_group_id(0)];
    const uint2 first = counts[get_group_id(0)], end = counts[get_group_id(0) + 1];
    gathered += first.x;
    // Entries that had to wait are few, and have the lowest columns. Mesa's llvmpipe makes this load for an empty step
    // too, so its index must not wrap.
    uint base = 0;
    for (uint done = 0; done < size; done += STEP)
        base = max(base, sub_sat((uint)(gathered[sub_sat(min(size, done + STEP), 1u)] >> 32), 0xffffu));

    for (uint at = id; at < end.x - first.x; at += GROUP) {
        const Key key = at < size ? gathered[at] : upsample(base, 0u);
        const uint entry = key, offset = (key >> 32) - base;
        const uint to = first.x + (at < size ? rank_of(gathered, size, key, at) : at);
        keys[to] = at < size ? offset << 16 | (places[entry].y & 0xffff) : 0;
        depths[to] = -(offset >> 16);
        stored[to] = at < size ? values[entry] : 0;
    }
    for (uint part = id; part < end.y - first.y; part += GROUP) {
        const uint done = part * STEP, count = min(size - done, (uint)STEP);
        const uint below = sub_sat(rank_of(gathered, size, upsample(base, 0u), UINT_MAX), done);
        steps[first.y + part] = (uint4)(first.x + done, count, base, min(below, count));
    }
}

// A band has `parts` tiles, of `depth` steps each before any is split.
kernel void describe_tiles(uint count, uint rows, uint parts, uint depth, CUTS, global const Band *restrict bands,
                           uint list_room, global const uint2 *restrict counts, global Tile *restrict tiles) {
    const uint index = get_global_id(0), band = index / parts;
    if (index >= count)
        return;
    const Piece piece = piece_of(cuts, band);
    const Tile tile = {counts[index * depth].y,
                       counts[(index + 1) * depth].y,
                       piece.rows,
                       index % parts * rows + piece.row,
                       bands[band].extras,
                       band * list_room,
                       bands[band].listed,
                       piece.rows && index % parts == 0 ? cuts[band].earlier * parts : 0,
                       cuts[band + 1].earlier > 0};
    tiles[index] = tile;
}
