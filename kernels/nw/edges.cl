// What the first of two phases leaves for the second: every BOX-th row and column of G, which cut it into boxes.
// Both sorts of line are stored alike, so the first phase may work on the transpose.
//
// BOX   the side of a box

#include "nw/scores.cl"

// The room before and after the cells of a line, which may be written to.
#define MARGIN 32

// Where a line has the cells from `position` + 1 on. Line k is row or column k BOX, and line 0 is not stored.
INLINE size_t edge_index(uint line, uint pitch, int position) {
    return (size_t)(line - 1) * pitch + MARGIN + position;
}

// Four cells at an index that 4 divides.
#define QUAD(cells) (*(global int4 *)(cells))

// Four cells of any line, or ORIGIN outside F.
INLINE int4 edge_quad(global const int *edges, uint line, uint pitch, uint position, bool is_inside) {
    return line && is_inside ? QUAD(edges + edge_index(line, pitch, position)) : (int4)ORIGIN;
}
