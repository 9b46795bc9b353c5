// A warp's products with f32 accuracy on tensor cores, which multiply only 11 bits of each factor.
//
// Each value is split into a head and a tail, and a b becomes tail head + head tail + head head, which leaves out
// less than 2^-20 |a b|. Tensor cores truncate when they add, so each step is summed from zero, small products first,
// and then added to the running sums by ordinary, rounded additions.

#include "common/runs.cl"
#include "sgemm/operand.cl"
#include "sgemm/warp.cl"

// The order of k within a step is free as long as A and B agree. In this one, which lets each of the four lanes that
// share a row read it as float4, a lane's value number `index` has this k.
INLINE int k_of(int index, int lane) {
    return index / 4 * 16 + lane * 4 + index % 4;
}

// A head and a tail in TF32, whose last 13 bits the tensor cores ignore. The head is rounded, but never up to infinity.
// An infinity or a NaN lives on in the tail.
INLINE uint2 split_tf32(float value) {
    const uint head = round_to_tf32(within(value, 0x1.ffcp127f));
    return (uint2)(head, as_uint(value - as_float(head)));
}

// A lane's four of 16 terms.
typedef struct {
    uint4 heads, tails;
} Quad;

INLINE Quad split_quad(float4 values) {
    const uint8 both = (uint8)(split_tf32(values.x), split_tf32(values.y), split_tf32(values.z), split_tf32(values.w));
    return (Quad){both.even, both.odd};
}

INLINE void multiply_quads(float *d, uint4 upper, uint4 lower, uint4 column) {
    warp_product(d, (uint4)(upper.x, lower.x, upper.y, lower.y), column.lo);
    warp_product(d, (uint4)(upper.z, lower.z, upper.w, lower.w), column.hi);
}

// Adds `quads` times 16 terms to a block of 16 x 8 sums, of which a lane has two rows by two columns.
INLINE void add_block(float *sums, const Quad *upper, const Quad *lower, const Quad *column, int quads) {
    float part[4] = {0.0f};
#pragma unroll
    for (int q = 0; q < quads; q++) {
        multiply_quads(part, upper[q].tails, lower[q].tails, column[q].heads);
        multiply_quads(part, upper[q].heads, lower[q].heads, column[q].tails);
    }
#pragma unroll
    for (int q = 0; q < quads; q++)
        multiply_quads(part, upper[q].heads, lower[q].heads, column[q].heads);
#pragma unroll
    for (int i = 0; i < 4; i++)
        sums[i] += part[i];
}

// Four terms from `k` on, for each of `run` neighbouring rows or columns. Unless the operand lies along k, they are
// read as vectors, so `run` must then be 1 if it is not aligned.
INLINE void read_lines(float4 *lines, int run, Operand x, int outer, int k) {
    float across[4][4];
#pragma unroll
    for (int i = 0; i < 4 && !x.along_k; i++)
        read_vector(across[i], address(x, outer, k + i), outer < x.extent && k + i < x.depth, run);
#pragma unroll
    for (int i = 0; i < run; i++)
        lines[i] = x.along_k ? quad_or_zero(x, outer + i, k)
                             : (float4)(across[0][i], across[1][i], across[2][i], across[3][i]);
}
