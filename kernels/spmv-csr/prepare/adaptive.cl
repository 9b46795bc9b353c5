// The blocks of `adaptive`. Filling each block with as many rows as fit is sequential, so the matrix is first cut into
// pieces of some blocks, and a work-item takes the rows that one of those finishes.

#include "spmv-csr/prepare/piece.cl"
#include "spmv-csr/prepare/search.cl"

// One group takes a row of up to this many blocks, which is quicker than a second launch.
#define LONGEST_ROW 4

// Counts a piece's blocks, and those of them that begin within a row. A block of several rows has at most `size`
// entries and as many rows.
INLINE uint2 pack(global const uint *starts, Piece piece, uint size, global Cut *blocks, bool is_written) {
    uint2 count = 0;
    for (uint row = piece.row, end = piece.row + piece.rows; row < end;) {
        const uint start = starts[row], length = starts[row + 1] - start;
        const uint parts = length > LONGEST_ROW * size ? (length - 1) / size + 1 : 1;
        for (uint part = 0; is_written && part < parts; part++) {
            const Cut cut = {row, start + part * size, part, 0};
            blocks[count.x + part] = cut;
        }
        count += (uint2)(parts, parts - 1);
        row = row_at(starts, row + 1, min(end, row + size), 0, start + size);
    }
    return count;
}

kernel void count_blocks(uint pieces, uint size, global const uint *restrict starts, CUTS,
                         global uint2 *restrict counts) {
    if (get_global_id(0) < pieces)
        counts[get_global_id(0)] = pack(starts, piece_of(cuts, get_global_id(0)), size, 0, false);
}

kernel void list_blocks(uint pieces, uint size, global const uint *restrict starts, CUTS,
                        global const uint2 *restrict counts, global Cut *restrict blocks) {
    const uint index = get_global_id(0);
    if (index < pieces)
        pack(starts, piece_of(cuts, index), size, blocks + counts[index].x, true);
    else if (index == pieces)
        blocks[counts[index].x] = cuts[index];
}
