// The parameters of every GEMM kernel: C = alpha A B + beta C, with A of m x k and B of k x n.
//
// A_ALONG_K, B_ALONG_K   1 if neighbours in memory differ in k, 0 if they differ in the outer index
// A_ALIGNED, B_ALIGNED   1 if the operand consists of whole, aligned groups of four
// SPLIT_K                1 if dimension 2 of the grid picks a slice of k, whose product goes to its own copy of C
// BATCHED                1 if dimension 2 of the grid picks one of several dense products

#include "sgemm/operand.cl"

typedef struct {
    Operand a, b;
    global float *c;
    uint m, n, k, ldc;
    float alpha, beta;
} Gemm;

#define GEMM_PARAMETERS                                                                                                \
    uint m, uint n, uint k, uint k_slice, float alpha, float beta, global const float *restrict a, ulong a_offset,     \
        uint lda, global const float *restrict b, ulong b_offset, uint ldb, global float *restrict c, ulong c_offset,  \
        uint ldc

#define GEMM_OPERANDS gemm(m, n, k, k_slice, alpha, beta, a + a_offset, lda, b + b_offset, ldb, c + c_offset, ldc)

// The part of the problem that this work-group's index in dimension 2 stands for.
INLINE Gemm gemm(uint m, uint n, uint k, uint k_slice, float alpha, float beta, global const float *a, uint lda,
                 global const float *b, uint ldb, global float *c, uint ldc) {
    Gemm g = {{a, lda, m, k, A_ALONG_K, A_ALIGNED}, {b, ldb, n, k, B_ALONG_K, B_ALIGNED}, c, m, n, k, ldc, alpha, beta};
    const uint part = get_group_id(2);
    if (SPLIT_K) {
        g.a.data = address(g.a, 0, part * k_slice);
        g.b.data = address(g.b, 0, part * k_slice);
        g.k = g.a.depth = g.b.depth = min(k_slice, k - part * k_slice);
        g.c += (ulong)part * m * n;
    }
    if (BATCHED) {
        g.a.data += (ulong)part * m * k;
        g.b.data += (ulong)part * k * n;
        g.c += (ulong)part * m * n;
    }
    return g;
}
