// The format of `simd-ell`: a list of items, whose values are in one stream and all the rest in another, of words.
//
//     values   | run | run | gather | gather |                             WIDTH numbers each, padded with zeros
//     words    | row | shape | column | column | columns | columns | target |
//
// A run has the column of its first lane. A wide gather has a column for each lane, and a narrow one the lowest and
// then 16-bit offsets from that, two to a word. A place in the streams is a pair: steps and words.

#include "spmv-csr/number.cl"

// The numbers in a step: 16 reals.
#define WIDTH (COMPLEX ? 8 : 16)

#define HEAD_WORDS 2
#define COUNT_BITS 14

// Where an item's sums go, and its last words.
enum {
    IN_ORDER,  // To WIDTH rows from `row` on.
    SCATTERED, // To the rows at these 16-bit offsets from `row`. Lanes without a row repeat the first, and go before
               // it.
    ONE_ROW,   // Added up, to `row`.
    PIECE,     // The same with others. The words are the row's first slot, this piece's number, and how many there are.
};

typedef struct {
    uint runs, gathers, wide, target;
} Shape;

INLINE uint packed(Shape shape) {
    return ((shape.target << 1 | shape.wide) << COUNT_BITS | shape.gathers) << COUNT_BITS | shape.runs;
}

INLINE Shape unpacked(uint word) {
    const uint mask = (1 << COUNT_BITS) - 1;
    return (Shape){word & mask, word >> COUNT_BITS & mask, word >> 2 * COUNT_BITS & 1, word >> (2 * COUNT_BITS + 1)};
}

INLINE uint gather_words(bool wide) {
    return wide ? WIDTH : 1 + WIDTH / 2;
}

INLINE uint target_words(uint target) {
    return target == SCATTERED ? WIDTH / 2 : target == PIECE ? 3 : 0;
}

INLINE uint offset_of(global const uint *words, uint lane) {
    return words[lane / 2] >> lane % 2 * 16 & 0xffff;
}

// The word must have been zero.
INLINE void set_offset(global uint *words, uint lane, uint offset) {
    words[lane / 2] |= offset << lane % 2 * 16;
}
