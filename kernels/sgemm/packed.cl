// For CPUs: the product of panels.cl, in one launch. Only an A that does not lie along k needs `pack_a` first.

#include "sgemm/gemm.cl"

typedef struct {
    global const float *a, *b;
    uint lda, ldb, m, n, k;
    Gemm gemm;
} Product;

#include "sgemm/panels.cl"

INLINE global float *panels_of_a(global float *a_panels, Gemm g) {
    return a_panels + get_group_id(2) * CEIL_DIV(g.m, ROWS) * ROWS * g.k;
}

// A work-item has an even share of k, which it walks a few lines of A at a time.
kernel void pack_a(GEMM_PARAMETERS, global float *restrict a_panels) {
    const Gemm g = GEMM_OPERANDS;
    const uint end = share_start(g.k, 0, get_group_id(0) + 1);
    for (uint k0 = share_start(g.k, 0, get_group_id(0)); k0 < end; k0 += 8) {
        for (uint row = 0; row < g.m; row += ROWS) {
            global float *to = panels_of_a(a_panels, g) + (ulong)row * g.k + (ulong)k0 * ROWS;
            const uint depth = min(8u, end - k0);
            if (row + ROWS <= g.m)
                for (uint i = 0; i < depth; i++)
#pragma unroll
                    for (int r = 0; r < ROWS; r++)
                        to[i * ROWS + r] = address(g.a, row, k0 + i)[r];
            else
                for (uint i = 0; i < depth * ROWS; i++)
                    to[i] = element_or_zero(g.a, row + i % ROWS, k0 + i / ROWS);
        }
    }
}

// Packs a vector's worth of the columns of a B that lies along k, by transposing squares.
INLINE void pack_columns(Operand b, Vector *to, uint depth) {
    uint i = 0;
    for (; b.extent >= LANES && i + LANES <= depth; i += LANES) {
        Vector square[LANES];
#pragma unroll
        for (int j = 0; j < LANES; j++)
            square[j] = *(global const Unaligned *)address(b, j, i);
        transpose(square);
#pragma unroll
        for (int j = 0; j < LANES; j++)
            to[(i + j) * VECTORS] = square[j];
    }
    for (; i < depth; i++) {
        to[i * VECTORS] = 0.0f;
        for (int j = 0; j < min(LANES, b.extent); j++)
            ((float *)(to + i * VECTORS))[j] = element(b, j, i);
    }
}

HOT void pack_panel(const Product *p, Vector *panel, uint col0, Pass pass, uint vectors) {
    Operand b = from(p->gemm.b, col0, pass.k0);
    b.along_k = B_ALONG_K;
    if (B_ALONG_K) {
        for (uint v = 0; v < vectors; v++)
            pack_columns(from(b, v * LANES, 0), panel + v, pass.depth);
    } else if (vectors == VECTORS && b.extent >= COLUMNS) {
        for (uint i = 0; i < pass.depth; i++, panel += VECTORS)
#pragma unroll
            for (int v = 0; v < VECTORS; v++)
                panel[v] = *(global const Unaligned *)address(b, v * LANES, i);
    } else {
        for (uint i = 0; i < pass.depth; i++, panel += VECTORS)
            for (uint v = 0; v < vectors; v++)
                panel[v] = load_some(address(b, v * LANES, i), b.extent - v * LANES);
    }
}

INLINE global float *c_at(const Product *p, uint row, uint col) {
    return c_address(p->gemm, row, col);
}

INLINE uint run_from(const Product *p, uint col) {
    return p->n - col;
}

INLINE bool reads_c(Pass pass) {
    return !BETA_ZERO || pass.k0 > 0;
}

INLINE Vector updated(const Product *p, Pass pass, uint row, Vector sum, Vector old) {
    return pass.k0 == 0 ? SCALED(p->gemm, sum, old) : ALPHA_ZERO ? old : old + p->gemm.alpha * sum;
}

kernel void packed(GEMM_PARAMETERS, global float *restrict a_panels) {
    const Gemm g = GEMM_OPERANDS;
    const Product product = {A_ALONG_K ? g.a.data : panels_of_a(a_panels, g), g.b.data, lda, ldb, g.m, g.n, g.k, g};
    multiply_share(&product);
}
