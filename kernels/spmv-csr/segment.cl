// The format of `segments`.
//
// The matrix is cut into blocks of about as many entries, and each is padded to ITEMS for every work-item of a group. A
// work-item's entries follow one another in the order of CSR, and no row is empty. They are stored in loads of 16
// bytes:
//
//     entries   0 1 2 3 | 4 5 6 7 | 8 9 ...        work-items 0, 1, 2 with ITEMS 4
//     doubles   0 1  4 5  8 9 ...  2 3  6 7 ...
//
// An entry's key is its column less the block's lowest. In a SORTED block, a warp's loads are in the order of columns
// instead, and the key's low bits say where the product belongs. With WINDOWS, its two high bits say which of four
// columns it counts from, so that it stays short in a block that has the end of one long row and the start of another.
//
// ITEMS    the entries of a work-item: 2, 4 or 8
// NEAR     1 if keys have 16 bits, 0 for 32
// SORTED   1 or 0
// WINDOWS  1 or 0

#include "spmv-csr/number.cl"
#include "spmv-csr/window.cl"

#define PLACE_BITS 13
// A round of the scan adds this many sums.
#define RADIX 8

#if NEAR
typedef ushort Key;
#else
typedef uint Key;
#endif

#define PER_LOAD(Type) (ITEMS * sizeof(Type) < 16 ? ITEMS : 16 / (uint)sizeof(Type))

typedef struct __attribute__((aligned(32))) {
    // The rows that it finishes. Those before it have `earlier` parts of the first, and it may have a part of the next.
    uint row, rows, earlier;
    ushort is_open;
    // The most that any work-item reaches back.
    ushort reach;
    // The columns that keys count from. Without WINDOWS, all are its lowest.
    uint4 bases;
} Block;

INLINE uint column_of(uint key, uint4 bases) {
    const uint2 pair = key >= 2 * WINDOW ? bases.hi : bases.lo;
    return WINDOWS ? (key & WINDOW ? pair.y : pair.x) + key % WINDOW : bases.x + (key >> (SORTED ? PLACE_BITS : 0));
}

// A work-item's mark has a bit for each of its entries that ends a row, how many work-items back it must add up open
// sums, and its first row within the block.
#define MARK(ends, reach, row) ((ends) | (reach) << 8 | (row) << 18)
#define ENDS_OF(mark) ((mark)&255)
#define REACH_OF(mark) ((mark) >> 8 & 1023)
#define ROW_OF(mark) ((mark) >> 18)
