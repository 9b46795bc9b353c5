// Where a matrix is cut into pieces. Piece i lies between cuts i and i + 1, and finishes the rows from the first one's
// up to the second one's.

typedef struct __attribute__((aligned(16))) {
    uint row, entry;
    // The pieces before the cut that have a part of its row; 0 at the start of a row.
    uint earlier;
    uint unused;
} Cut;

#define CUTS global const Cut *restrict cuts
