// What kernels for CPUs do with vectors besides arithmetic: moving parts of them, and transposing them.

#include "common/inline.cl"
#include "common/vector.cl"

// Conditions on a layer's sizes are constant by design, and no vector crosses into code that was built apart.
// NVIDIA's compiler does not know the last of these warnings.
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wunknown-pragmas"
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#pragma clang diagnostic ignored "-Wpsabi"

// Marks a function with hot loops. Inlined into a kernel, it would have its addresses computed again in every turn, and
// unless told its width, LLVM halves the vectors of AVX-512.
#define HOT __attribute__((noinline, min_vector_width(32 * LANES)))

// Whether Clang compiles straight for a processor, as in PoCL. Two of its built-ins then stand in for OpenCL's.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define NATIVE 1
#else
#define NATIVE 0
#endif

#define CEIL_DIV(count, each) (((count) + (each)-1) / (each))

// A vector at any float's address. PoCL builds vload and vstore from single floats, and does not always rejoin them.
typedef Vector Unaligned __attribute__((aligned(4)));

// An int for each lane, such as what comparing vectors gives.
typedef WITH_LANES(int, LANES) Lanes;

INLINE Lanes lane_numbers(void) {
    const int16 numbers = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#if LANES == 16
    return numbers;
#elif LANES == 8
    return numbers.lo;
#else
    return numbers.lo.lo;
#endif
}

// Asks for a cache line that will be needed soon, at any address. PoCL's own `prefetch` does nothing.
INLINE void fetch_ahead(global const float *line) {
#if NATIVE
    __builtin_prefetch(line, 0, 2);
#endif
}

// The same for `count` floats.
INLINE void fetch_floats(global const float *first, uint count) {
    for (uint i = 0; i < count + 15; i += 16)
        fetch_ahead(first + i);
}

// Copies fewer floats than a vector has, in pieces of 8, 4, 2 and 1.
#define COPY_SOME(to, from, count)                                                                                     \
    do {                                                                                                               \
        if (LANES > 8 && (count & 8))                                                                                  \
            vstore8(vload8(0, from), 0, to);                                                                           \
        if (LANES > 4 && (count & 4))                                                                                  \
            vstore4(vload4(0, from + (count & 8)), 0, to + (count & 8));                                               \
        if (count & 2)                                                                                                 \
            vstore2(vload2(0, from + (count & 12)), 0, to + (count & 12));                                             \
        if (count & 1)                                                                                                 \
            to[count & 14] = from[count & 14];                                                                         \
    } while (0)

// Up to `count` floats, and zeros after them.
INLINE Vector load_some(global const float *from, uint count) {
    if (count >= LANES)
        return *(global const Unaligned *)from;
    Vector value = 0.0f;
    float *lanes = (float *)&value;
    COPY_SOME(lanes, from, count);
    return value;
}

// Stores up to `count` lanes.
INLINE void store_some(Vector value, global float *to, uint count) {
    if (count >= LANES) {
        *(global Unaligned *)to = value;
    } else {
        const Vector copy = value;
        const float *lanes = (const float *)&copy;
        COPY_SOME(to, lanes, count);
    }
}

// Every other run of `unit` lanes, from the `first` on, of `low` and then of `high`; and that within each `span` lanes.
// PoCL compiles `shuffle2`, `.even` and `.odd` to several times the shuffles that are needed.
#if NATIVE
#define EVERY_OTHER(low, high, first, unit, span)                                                                      \
    __builtin_shufflevector(low, high, WITH_LANES(PICK, LANES)(0, first, unit, span))
#else
#define EVERY_OTHER(low, high, first, unit, span)                                                                      \
    shuffle2(low, high, (WITH_LANES(uint, LANES))(WITH_LANES(PICK, LANES)(0, first, unit, span)))
#endif
#define IN_PAIR(i, first, unit, span) (((i) % span / unit * 2 + first) * unit + (i) % unit)
#define PICK1(i, f, u, s) IN_PAIR(i, f, u, s) / s *LANES + (i) / s *s + IN_PAIR(i, f, u, s) % s
#define PICK4(i, f, u, s) PICK1(i, f, u, s), PICK1(i + 1, f, u, s), PICK1(i + 2, f, u, s), PICK1(i + 3, f, u, s)
#define PICK8(i, f, u, s) PICK4(i, f, u, s), PICK4(i + 4, f, u, s)
#define PICK16(i, f, u, s) PICK8(i, f, u, s), PICK8(i + 8, f, u, s)

// Moves one bit of each run's place into its row, and one of its row into its place. The runs are single floats in
// squares of 4 x 4, or else the rows of those squares.
INLINE void unzip(Vector square[LANES], bool of_floats) {
    const int unit = of_floats ? 1 : 4, span = of_floats ? 4 : LANES;
    Vector old[LANES];
#pragma unroll
    for (int i = 0; i < LANES; i++)
        old[i] = square[i];
#pragma unroll
    for (int i = 0; i < LANES / 2; i++) {
        const int from = i / unit * 2 * unit + i % unit, to = i / (span / 2) * span + i % (span / 2);
        const Vector low = old[from], high = old[from + unit];
        square[to] = of_floats ? EVERY_OTHER(low, high, 0, 1, 4) : EVERY_OTHER(low, high, 0, 4, LANES);
        square[to + span / 2] = of_floats ? EVERY_OTHER(low, high, 1, 1, 4) : EVERY_OTHER(low, high, 1, 4, LANES);
    }
}

// First the squares of 4 x 4 floats, and then the square of those, which is what processors have cheap shuffles for.
INLINE void transpose(Vector square[LANES]) {
    unzip(square, true);
    unzip(square, true);
    if (LANES >= 8)
        unzip(square, false);
    if (LANES >= 16)
        unzip(square, false);
}

// Where the share of work-group `group` begins, when those of a dimension divide `count` things evenly.
INLINE ulong share_start(ulong count, uint dimension, ulong group) {
    return count * group / get_num_groups(dimension);
}
