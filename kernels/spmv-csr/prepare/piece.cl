// What lies between two cuts.

#include "common/inline.cl"
#include "spmv-csr/cut.cl"

// It finishes `rows` rows, and may have some of the next.
typedef struct {
    uint row, rows, first, end;
} Piece;

INLINE Piece piece_of(global const Cut *cuts, uint index) {
    const Piece piece = {cuts[index].row, cuts[index + 1].row - cuts[index].row, cuts[index].entry,
                         cuts[index + 1].entry};
    return piece;
}

// The first and the end of the piece's entries in a row, which counts from the piece's first. The matrix has `rows`.
INLINE uint2 entries_of(Piece piece, global const uint *starts, uint rows, uint row) {
    row += piece.row;
    return (uint2)(max(starts[row], piece.first), min(starts[min(row + 1, rows)], piece.end));
}
