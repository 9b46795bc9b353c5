// For CPUs: sliced ELL in vectors, so that a branch is taken for a vector of rows and not for each of them.
//
// A step multiplies a vector of values by elements of x. Those of a run are consecutive, and one load fetches them;
// the others are gathered. An item is some steps and the place for their sums. Its lanes are either different rows, or
// turns along one long row. simd-ell/format.cl has the layout, and prepare/simd-ell.cl makes it from CSR.
//
// Share i has the items from bounds[i] up to bounds[i + 1]. Rows too long for one come in pieces, and whoever
// finishes a row's last piece adds them all up, in their order, so there is one launch and its result never varies.

#include "spmv-csr/simd-ell/format.cl"
#include "spmv-csr/simd-ell/numbers.cl"
#include "spmv-csr/simd-ell/queues.cl"

// How far ahead of a step its values are asked for, in bytes.
#define AHEAD 2048

// A piece's sum changes hands only through atomics, which take words.
#define SUM_WORDS (sizeof(Number) / 4)
typedef union {
    Number number;
    uint words[SUM_WORDS];
} Sum;

// A piece's slot has its sum. That of a row's first piece also counts those that have arrived. All are left zero.
typedef struct {
    uint arrived, words[SUM_WORDS];
} Slot;

static void add_piece(Number own, global const uint *words, global Slot *slots, global Number *y) {
    const uint piece = words[1], pieces = words[2];
    Sum sum = {own};
    slots += words[0];
    for (uint i = 0; i < SUM_WORDS; i++)
        atomic_xchg(slots[piece].words + i, sum.words[i]);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(&slots->arrived) != pieces - 1)
        return;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(&slots->arrived, 0);
    Number whole = 0;
    for (uint other = 0; other < pieces; other++) {
        for (uint i = 0; i < SUM_WORDS; i++)
            sum.words[i] = atomic_xchg(slots[other].words + i, 0);
        whole += sum.number;
    }
    *y = whole;
}

// The next step's values. Words are read at most half as fast as they are.
INLINE Numbers take(global const Numbers **step, global const uint *word) {
#if NATIVE
    for (uint line = 0; line < sizeof(Numbers); line += 64)
        __builtin_prefetch((global const char *)*step + AHEAD + line);
    __builtin_prefetch((global const char *)word + AHEAD / 2);
#endif
    return *(*step)++;
}

static HOT void multiply(global const Numbers *step, global const uint *word, global const uint *end,
                         global const Number *x, global Number *y, global Slot *slots) {
    while (word < end) {
        global Number *own = y + word[0];
        const Shape shape = unpacked(word[1]);
        word += HEAD_WORDS;

        Numbers sums = 0;
#pragma nounroll
        for (uint left = shape.runs; left; left--, word++)
            sums += times_each(take(&step, word), *(global const Numbers *)(x + *word));
        if (shape.wide) {
#pragma nounroll
            for (uint left = shape.gathers; left; left--, word += gather_words(true))
                sums += times_each(take(&step, word), gather_wide(x, word));
        } else {
#pragma nounroll
            for (uint left = shape.gathers; left; left--, word += gather_words(false))
                sums += times_each(take(&step, word), gather_narrow(x + *word, word + 1));
        }

        if (shape.target == IN_ORDER) {
            *(global Numbers *)own = sums;
        } else if (shape.target == SCATTERED) {
            scatter(sums, own, word);
            word += target_words(SCATTERED);
        } else if (shape.target == ONE_ROW) {
            *own = total(sums);
        } else {
            add_piece(total(sums), word, slots, own);
            word += target_words(PIECE);
        }
    }
}

kernel void simd_ell(global const Number *restrict values, global const uint *restrict words,
                     global const uint2 *restrict bounds, VECTORS, global uint *slots, global uint *queues, uint each) {
    Dealer dealer = {queues, each, own_queue(), 0};
    for (uint share; take_share(&dealer, &share);) {
        const uint2 from = bounds[share], to = bounds[share + 1];
        multiply((global const Numbers *)values + from.x, words + from.y, words + to.y, x, y, (global Slot *)slots);
    }
}
