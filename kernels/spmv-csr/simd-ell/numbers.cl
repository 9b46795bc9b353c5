// A vector of WIDTH numbers: its arithmetic, and moving its lanes from x and to y.
//
// GATHER   1 for the processor's gather instructions, and 0 for a load to each lane. Those instructions are fast on
//          Intel's recent cores, and slow on AMD's and with the microcode that mends Downfall.

#define LANES 16
#include "common/lanes.cl"
#include "spmv-csr/simd-ell/format.cl"

// At any number's address.
typedef REALS(16) Numbers __attribute__((aligned(sizeof(Number))));

INLINE Numbers times_each(Numbers a, Numbers b) {
#if COMPLEX
    const Numbers signs = (Numbers)(-1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1);
    return a.s0022446688aaccee * b + a.s1133557799bbddff * (signs * b.s1032547698badcfe);
#else
    return a * b;
#endif
}

typedef union {
    Numbers all;
    Number each[WIDTH];
    REALS(8) halves[2];
    REALS(4) quarters[4];
    REALS(2) pairs[8];
} Parts;

// Oclgrind takes the result of `.lo` and `.hi` for uninitialised.
INLINE Number total(Numbers all) {
    Parts parts = {all};
    parts.halves[0] += parts.halves[1];
    parts.quarters[0] += parts.quarters[1];
    parts.pairs[0] += parts.pairs[1];
    return COMPLEX ? parts.each[0] : parts.each[0] + parts.each[1];
}

INLINE void scatter(Numbers all, global Number *y, global const uint *offsets) {
    const Parts parts = {all};
#pragma unroll
    for (int lane = WIDTH - 1; lane >= 0; lane--)
        y[offset_of(offsets, lane)] = parts.each[lane];
}

#if GATHER && !COMPLEX && NATIVE && defined(__AVX2__)

typedef int16 Columns __attribute__((aligned(4)));
typedef ushort16 Offsets __attribute__((aligned(4)));

INLINE Numbers gather(global const Number *x, int16 at) {
#if defined(__AVX512F__) && DOUBLE
#define PART(at) __builtin_ia32_gathersiv8df((double8)0, x, at, 0xff, 8)
    return (Numbers)(PART(at.lo), PART(at.hi));
#elif defined(__AVX512F__)
    return __builtin_ia32_gathersiv16sf((float16)0, x, at, 0xffff, 4);
#elif DOUBLE
#define PART(at) __builtin_ia32_gatherd_pd256((double4)0, x, at, as_double4((long4)-1), 8)
    return (Numbers)(PART(at.s0123), PART(at.s4567), PART(at.s89ab), PART(at.scdef));
#else
#define PART(at) __builtin_ia32_gatherd_ps256((float8)0, x, at, as_float8((int8)-1), 4)
    return (Numbers)(PART(at.lo), PART(at.hi));
#endif
}

INLINE Numbers gather_wide(global const Number *x, global const uint *columns) {
    return gather(x, *(global const Columns *)columns);
}

INLINE Numbers gather_narrow(global const Number *x, global const uint *offsets) {
    return gather(x, __builtin_convertvector(*(global const Offsets *)offsets, int16));
}

#else

// A compiler may join loads into a gather, but not volatile ones.
#if GATHER
typedef Number Loaded;
#else
typedef volatile Number Loaded;
#endif

INLINE Numbers gather_wide(global const Loaded *x, global const uint *columns) {
    Parts parts;
#pragma unroll
    for (uint lane = 0; lane < WIDTH; lane++)
        parts.each[lane] = x[columns[lane]];
    return parts.all;
}

INLINE Numbers gather_narrow(global const Loaded *x, global const uint *offsets) {
    Parts parts;
#pragma unroll
    for (uint lane = 0; lane < WIDTH; lane++)
        parts.each[lane] = x[offset_of(offsets, lane)];
    return parts.all;
}

#endif
