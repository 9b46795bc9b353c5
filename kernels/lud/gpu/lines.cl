// The unit of the GPU kernels' work: a line, which is 32 values of a row of L or of a column of U. Seen so, both
// factors take the same code. A step of the factorisation finishes the lines that meet one block of 32 x 32 on the
// diagonal.

#include "common/inline.cl"

#define DEPTH 32

enum { LOWER, UPPER };

// The spare quad keeps neighbouring lines off one another's banks.
typedef union {
    float4 quads[DEPTH / 4 + 1];
    float values[DEPTH + 4];
} Line;

// Where value `k` of a line of that side is in the matrix.
INLINE ulong place_of(uint side, uint line, uint k, uint n) {
    return side == LOWER ? (ulong)line * n + k : (ulong)k * n + line;
}
