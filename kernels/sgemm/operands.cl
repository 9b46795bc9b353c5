// What every GEMM kernel shares: its parameters, and reading A and B in any layout.
//
// C = alpha A B + beta C, with A of m x k and B of k x n. A and B are described alike, by an outer index (the row of
// A, the column of B) and an index along k, so that one piece of code loads both in all four transposes.
//
// A_ALONG_K, B_ALONG_K   1 if neighbours in memory differ in k, 0 if they differ in the outer index
// A_ALIGNED, B_ALIGNED   1 if the operand consists of whole, aligned groups of four
// SPLIT_K                1 if dimension 2 of the grid picks a slice of k, whose product goes to its own copy of C
// BATCHED                1 if dimension 2 of the grid picks one of several dense products

#include "common/inline.cl"

typedef struct {
    global const float *data;
    uint ld;
    int extent; // of the outer index
    int depth;  // of k
    bool along_k;
    bool aligned;
} Operand;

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

INLINE global const float *address(Operand x, int outer, int k) {
    return x.along_k ? x.data + (ulong)(uint)outer * x.ld + k : x.data + (ulong)(uint)k * x.ld + outer;
}

// The part of an operand from one element on. It is empty if that lies outside.
INLINE Operand from(Operand x, int outer, int k) {
    return (Operand){address(x, outer, k), x.ld, x.extent - outer, x.depth - k, x.along_k, x.aligned};
}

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

INLINE float element(Operand x, int outer, int k) {
    return *address(x, outer, k);
}

// Zero outside the matrix, so that tiles may hang over its edges.
INLINE float element_or_zero(Operand x, int outer, int k) {
    return outer < x.extent && k < x.depth ? element(x, outer, k) : 0.0f;
}

// Four neighbours in memory, starting at a multiple of four, which must all be inside the matrix.
INLINE float4 quad(Operand x, int outer, int k) {
    global const float *first = address(x, outer, k);
    return x.aligned ? *(global const float4 *)first : vload4(0, first);
}

// The same anywhere, with zeros outside the matrix.
INLINE float4 quad_or_zero(Operand x, int outer, int k) {
    if (x.aligned)
        return outer < x.extent && k < x.depth ? quad(x, outer, k) : (float4)0.0f;
    global const float *first = address(x, outer, k);
    const int left = x.along_k ? (outer < x.extent ? x.depth - k : 0) : (k < x.depth ? x.extent - outer : 0);
    return (float4)(left > 0 ? first[0] : 0.0f, left > 1 ? first[1] : 0.0f, left > 2 ? first[2] : 0.0f,
                    left > 3 ? first[3] : 0.0f);
}
