// Numbers that one work-group sends to another within a launch. The mail is zeros before and after.

#include "spmv-csr/number.cl"

// The numbers that a work-item asks for at once.
#define LETTERS 3
#define WORDS (1 + COMPLEX)

#if DOUBLE
typedef ulong Word;
#else
typedef uint Word;
#endif

typedef union {
    Number number;
    Word words[WORDS];
} Bits;

// The bits are inverted, so that zero can mean that nothing has come. The one NaN that would give that becomes another.
INLINE void send(global uint *mail, uint box, Number number) {
    const Bits bits = {number};
    for (uint word = 0; word < WORDS; word++)
        ((volatile global Word *)mail)[box * WORDS + word] = max(~bits.words[word], (Word)1);
}

// Waits for a box, and leaves it as it is.
INLINE void await_box(global uint *mail, uint box) {
    while (!((volatile global Word *)mail)[box * WORDS]) {
    }
}

// Waits for `count` boxes that are `stride` apart, empties them and gives their sum.
INLINE Number receive(global uint *mail, uint box, uint stride, int count) {
    volatile global Word *words = (volatile global Word *)mail + box * WORDS;
    Number sum = 0;
#pragma unroll 1
    while (count > 0) {
        Bits bits[LETTERS];
        bool is_missing = false;
#pragma unroll
        for (int word = 0; word < LETTERS * WORDS; word++) {
            const Word got = word / WORDS < count ? words[word / WORDS * stride * WORDS + word % WORDS] : ~(Word)0;
            bits[word / WORDS].words[word % WORDS] = ~got;
            is_missing |= !got;
        }
        if (is_missing)
            continue;
#pragma unroll
        for (int word = 0; word < LETTERS * WORDS; word++)
            if (word / WORDS < count)
                words[word / WORDS * stride * WORDS + word % WORDS] = 0;
#pragma unroll
        for (int letter = 0; letter < LETTERS; letter++)
            sum += bits[letter].number;
        words += LETTERS * stride * WORDS, count -= LETTERS;
    }
    return sum;
}
