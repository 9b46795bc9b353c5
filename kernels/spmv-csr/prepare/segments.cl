// Makes the format of `segments`. A group makes the block that the same group multiplies.
//
// GROUP   the most work-items of a group

#include "spmv-csr/prepare/piece.cl"
#include "spmv-csr/prepare/search.cl"
#include "spmv-csr/segment.cl"

#if SORTED
#include "common/group-sort.cl"
#endif

// Where a work-item's item is stored within a block of `size` work-items.
#define STORED(Type, item, size) (((item) / PER_LOAD(Type) * (size) + id) * PER_LOAD(Type) + (item) % PER_LOAD(Type))

// A work-item that finishes no row is only one of the steps by which the scan reaches a work-item `ahead` that does.
INLINE uint needed(uint reach, uint ahead) {
    uint stride = 1;
    while (ahead && ahead % (stride * RADIX) == 0)
        stride *= RADIX;
    return !ahead ? reach : stride > 1 ? min(reach, stride) : 0;
}

// The key of a column in a block that is not sorted.
INLINE uint key_of(uint column, uint4 bases) {
    const uint window = WINDOWS ? (column >= bases.y) + (column >= bases.z) + (column >= bases.w) : 0;
    return column - column_of(window * WINDOW, bases) + window * WINDOW;
}

// `ranges` has each block's lowest and highest column or, with WINDOWS, its bases.
kernel void fill_segments(CSR, CUTS, global const uint *restrict ranges, global Block *restrict blocks,
                          global uint *restrict marks, global uint *restrict words, global Number *restrict stored) {
    local uint furthest;
#if SORTED
    local Key sorted[GROUP * ITEMS];
#endif
    const uint id = get_local_id(0), size = get_local_size(0), group = get_group_id(0);
    const uint4 bases = WINDOWS ? vload4(group, ranges) : ranges[2 * group];
    const Piece piece = piece_of(cuts, group);
    const uint own = piece.first + id * ITEMS, count = piece.end - piece.first;
    const bool is_open = cuts[group + 1].earlier;
    global Key *keys = (global Key *)words + group * size * ITEMS;
    stored += group * size * ITEMS;
    if (id == 0)
        furthest = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    // Padding belongs to the row that the block does not finish.
    const uint row = row_at(starts, piece.row, piece.row + piece.rows, 0, own) - piece.row;
    uint ends = 0;
    for (uint next = row; next < piece.rows && starts[piece.row + next + 1] <= own + ITEMS; next++)
        ends |= 1 << (starts[piece.row + next + 1] - 1 - own);
    const uint opener = row ? (starts[piece.row + row] - 1 - piece.first) / ITEMS : 0;
    const uint closer = row < piece.rows ? (starts[piece.row + row + 1] - 1 - piece.first) / ITEMS : size - 1;
    const uint reach = row < piece.rows || is_open ? needed(id - opener, closer - id) : 0;
    marks[group * size + id] = MARK(ends, reach, row);
    atomic_max(&furthest, reach);

#if SORTED
    for (uint at = id; at < count; at += size)
        sorted[at] = (columns[piece.first + at] - bases.x) << PLACE_BITS | at;
    group_sort(sorted, count);
#endif
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
#if SORTED
        const uint lanes = min(size, 32u), rank = id / lanes * lanes * ITEMS + item * lanes + id % lanes;
        const Key found = rank < count ? sorted[rank] : rank;
        const uint at = found % (1 << PLACE_BITS), key = found - at + at % ITEMS * size + at / ITEMS;
#else
        const uint at = id * ITEMS + item, key = at < count ? key_of(columns[piece.first + at], bases) : 0;
#endif
        keys[STORED(Key, item, size)] = key;
        stored[STORED(Number, item, size)] = at < count ? values[piece.first + at] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 0) {
        const Block block = {piece.row, piece.rows, piece.rows ? cuts[group].earlier : 0, is_open, furthest, bases};
        blocks[group] = block;
    }
}
