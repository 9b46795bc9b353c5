// The scores, and the form in which the fast kernels hold a cell.
//
// With the penalty p, let G(i, j) = F(i, j) + (i + j) p + ORIGIN. Then gaps are free, and a pair gains its score + 2 p:
//
//     G(i, j) = max(G(i - 1, j - 1) + gain, G(i - 1, j), G(i, j - 1))
//
// G is ORIGIN all along row 0 and column 0, and never falls to the right or downwards.

#include "common/inline.cl"

// The side of BLOSUM62, which is symmetric.
#define LETTERS 24
// The letter outside F, with which a pair gains nothing, so that a column is the same as the one before it.
#define BLANK LETTERS
#define BLANKS (BLANK * 0x01010101u)
// Not 0, which can so stand for a cell that is not known yet.
#define ORIGIN 1

// A gain below 0 would never be taken.
INLINE int gain_of(int score, int penalty) {
    return max(score + 2 * penalty, 0);
}

// G - F at a place.
INLINE uint lift(uint row, uint column, int penalty) {
    return (row + column) * penalty + ORIGIN;
}

// Letter `index` of four that were read as a word.
INLINE uint letter_in(uint quad, int index) {
    return quad >> 8 * index & 255;
}
