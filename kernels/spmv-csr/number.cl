// The type that y = A x is computed in, and the parameters of the kernels that read A as CSR.
//
// Row i has the entries from starts[i] up to starts[i + 1] of `columns` and `values`.
//
// DOUBLE    1 for f64, 0 for f32
// COMPLEX   1 if a number is a real and an imaginary part

#include "common/inline.cl"

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REALS(count) double##count
#else
#define REALS(count) float##count
#endif

#if COMPLEX
typedef REALS(2) Number;

INLINE Number times(Number a, Number b) {
    return a.x * b + a.y * (Number)(-b.y, b.x);
}
#else
typedef REALS() Number;

INLINE Number times(Number a, Number b) {
    return a * b;
}
#endif

// How many of `count` things fall to one member of a team that takes them in turn. Given this, NVIDIA's compiler puts
// the loads of an unrolled loop in flight together, which it does not for a loop that steps by the team's size.
INLINE uint turns(uint count, uint member, uint team) {
    return (count + team - 1 - member) / team;
}

#define VECTORS global const Number *restrict x, global Number *restrict y
#define CSR                                                                                                            \
    uint rows, global const uint *restrict starts, global const uint *restrict columns,                                \
        global const Number *restrict values
