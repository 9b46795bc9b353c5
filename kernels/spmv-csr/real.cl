// The type that y = A x is computed in, and the parameters of the kernels that read A as CSR.
//
// Row i has the entries from starts[i] up to starts[i + 1] of `columns` and `values`.
//
// DOUBLE   1 for f64, 0 for f32

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Real;
typedef double4 Real4;
#else
typedef float Real;
typedef float4 Real4;
#endif

#define SPMV_PARAMETERS                                                                                                \
    uint rows, global const uint *restrict starts, global const uint *restrict columns,                                \
        global const Real *restrict values, global const Real *restrict x, global Real *restrict y
