// Reading a matrix in any layout.
//
// A and B are described alike, by an outer index (the row of A, the column of B) and an index along k, so that one
// piece of code loads both in all four transposes.

#include "common/inline.cl"

typedef struct {
    global const float *data;
    uint ld;
    int extent; // of the outer index
    int depth;  // of k
    bool along_k;
    bool aligned;
} Operand;

INLINE global const float *address(Operand x, int outer, int k) {
    return x.along_k ? x.data + (ulong)(uint)outer * x.ld + k : x.data + (ulong)(uint)k * x.ld + outer;
}

// The part of an operand from one element on. It is empty if that lies outside.
INLINE Operand from(Operand x, int outer, int k) {
    return (Operand){address(x, outer, k), x.ld, x.extent - outer, x.depth - k, x.along_k, x.aligned};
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
