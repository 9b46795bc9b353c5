// A matrix product for CPUs: no local memory, no barriers, work-groups of one, and explicit vectors.
//
// A work-item has an even share of C's columns (dimension 0) and rows (dimension 1). For a pass of up to BLOCK_K of k,
// it packs its columns of B into private panels of COLUMNS columns, [panel][k][column], which stay in its core's cache.
// ROWS rows of A at a time then meet each panel, with a ROWS x COLUMNS patch of sums in registers. Between passes, the
// sums rest in C.
//
// A is read in place if it lies along k. Otherwise it must be in panels, [row / ROWS][k][row % ROWS].
//
// IN_PLACE        1 if B is not packed, which pays where it is small or few rows use it. Its rows must then be
//                 contiguous, and at least a vector long
// LAST_COLUMN     1 if one column is left after the last whole vector, as of 7 x 7 pixels, and is computed in
//                 vectors of rows. A must then be in panels of eight
// LANES           the floats in a vector
// ROWS, VECTORS   the patch in registers; COLUMNS is VECTORS LANES
// PANELS_N        the most panels of B that a work-item packs
// BLOCK_K         the greatest depth of a pass
//
// Before it includes this file, a kernel defines `Product`, with at least `a`, `lda`, `b`, `ldb`, `m`, `n` and `k`.
// After it, it defines the functions that are only declared here.

#include "common/lanes.cl"

#define COLUMNS (VECTORS * LANES)

#if IN_PLACE
typedef global const float *Panel;
#define load_b(from) (*(global const Unaligned *)(from))
#else
typedef const float *Panel;
#define load_b(from) (*(const Vector *)(from))
#endif
// A vector to spare lies before each row of a patch in memory, and after the last.
#define PATCH_PITCH (COLUMNS + LANES)

typedef struct {
    uint k0, depth;
    bool is_last;
} Pass;

// Fills that many vectors of each row of a panel, with zeros past B's last column.
HOT void pack_panel(const Product *p, Vector *panel, uint col0, Pass pass, uint vectors);
INLINE global float *c_at(const Product *p, uint row, uint col);
// How many columns of C, from this one on, are neighbours in memory.
INLINE uint run_from(const Product *p, uint col);
// What C holds after a pass, and whether that needs what it held before.
INLINE Vector updated(const Product *p, Pass pass, uint row, Vector sum, Vector old);
INLINE bool reads_c(Pass pass);

// Adds a patch to C, in whatever runs its columns make up.
HOT void store_patch(const Product *p, Pass pass, const float *patch, uint row0, uint col0, uint columns) {
    const Product own = *p;
    const uint rows = min((uint)ROWS, own.m - row0), end = min(columns, own.n - col0);
    for (uint x = 0, count; x < end; x += count) {
        count = min(min((uint)LANES, end - x), run_from(&own, col0 + x));
        for (uint r = 0; r < rows; r++) {
            global float *c = c_at(&own, row0 + r, col0 + x);
            const Vector sum = *(const Unaligned *)(patch + r * PATCH_PITCH + x);
            store_some(updated(&own, pass, row0 + r, sum, reads_c(pass) ? load_some(c, count) : (Vector)0.0f), c,
                       count);
        }
    }
}

// Multiplies ROWS rows of A by the first `vectors` of a panel. Rows past the end repeat the last, and are not stored.
// In place, a last vector that would pass the end of B moves back.
INLINE void multiply_vectors(const Product *p, Pass pass, Panel b, uint row0, uint col0, int vectors) {
    const long back = IN_PLACE ? max((long)col0 + vectors * LANES - p->n, 0l) : 0, ldb = IN_PLACE ? p->ldb : COLUMNS;
    global const float *rows[ROWS];
    Vector sums[ROWS][VECTORS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        const uint row = min(row0 + r, p->m - 1);
        rows[r] =
            A_ALONG_K ? p->a + (ulong)row * p->lda + pass.k0 : p->a + (ulong)row0 * p->k + pass.k0 * (ulong)ROWS + r;
        global const float *c = c_at(p, row, col0);
#pragma unroll
        for (int v = 0; v < VECTORS; v++) {
            sums[r][v] = 0.0f;
            if (v < vectors && v * LANES % 16 == 0)
                fetch_ahead(c + v * LANES);
        }
    }
#pragma unroll 2
    for (size_t i = 0; i < pass.depth; i++, b += ldb)
#pragma unroll
        for (int r = 0; r < ROWS; r++)
#pragma unroll
            for (int v = 0; v < VECTORS; v++)
                if (v < vectors)
                    sums[r][v] +=
                        rows[r][A_ALONG_K ? i : i * ROWS] * load_b(b + v * LANES - (v == vectors - 1 ? back : 0));

    if (row0 + ROWS <= p->m && run_from(p, col0) >= vectors * LANES) {
        const Product own = *p;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            global Unaligned *c = (global Unaligned *)c_at(&own, row0 + r, col0);
#pragma unroll
            for (int v = 0; v < VECTORS; v++)
                if (v < vectors)
                    c[v] = updated(&own, pass, row0 + r, sums[r][v], reads_c(pass) ? c[v] : (Vector)0.0f);
        }
    } else {
        Vector patch[ROWS * (VECTORS + 1) + 1];
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            Vector *to = patch + r * (VECTORS + 1) + 1;
            to[vectors - 1] = to[vectors] = 0.0f;
#pragma unroll
            for (int v = 0; v < VECTORS; v++)
                if (v < vectors)
                    *(Unaligned *)((float *)(to + v) - (v == vectors - 1 ? back : 0)) = sums[r][v];
        }
        store_patch(p, pass, (const float *)(patch + 1), row0, col0, vectors * LANES);
    }
}

// The last panel of a share may be narrower, and has a loop of its own for each width.
HOT void multiply_patch(const Product *p, Pass pass, Panel b, uint row0, uint col0, uint vectors) {
#pragma unroll
    for (int width = VECTORS; width > 0; width--)
        if (vectors == width)
            multiply_vectors(p, pass, b, row0, col0, width);
}

// Multiplies eight rows of A by the last column of B. Four sums take turns, so that none waits for its last addition.
HOT void multiply_last_column(const Product *p, Pass pass, Panel b, uint row0) {
    typedef float8 Rows __attribute__((aligned(4)));
    global const Rows *a = (global const Rows *)(p->a + (ulong)row0 * p->k) + pass.k0;
    const size_t ldb = IN_PLACE ? p->ldb : COLUMNS;
    float8 sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
    size_t i = 0;
    for (; i + 4 <= pass.depth; i += 4)
#pragma unroll
        for (int j = 0; j < 4; j++)
            sums[j] += a[i + j] * b[(i + j) * ldb];
    for (; i < pass.depth; i++)
        sums[0] += a[i] * b[i * ldb];
    const float8 total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    Vector patch[8][VECTORS + 1];
#pragma unroll
    for (int r = 0; r < 8; r++)
        patch[r][0] = component(r < 4 ? total.lo : total.hi, r % 4);
    store_patch(p, pass, (const float *)patch, row0, p->n - 1, 1);
}

// Computes this work-item's share of C.
INLINE void multiply_share(const Product *p) {
    const uint across = get_group_id(0), down = get_group_id(1);
    const uint first_row = share_start(CEIL_DIV(p->m, ROWS), 1, down) * ROWS;
    const uint end_row = share_start(CEIL_DIV(p->m, ROWS), 1, down + 1) * ROWS;
    const uint all = CEIL_DIV(p->n - LAST_COLUMN, LANES), first = share_start(all, 0, across);
    const uint vectors = share_start(all, 0, across + 1) - first;
    const bool has_last_column = LAST_COLUMN && first + vectors == all;
    const uint depth = CEIL_DIV(p->k, CEIL_DIV(p->k, BLOCK_K));

    for (uint k0 = 0; k0 < p->k; k0 += depth) {
        const Pass pass = {k0, min(depth, p->k - k0), p->k - k0 <= depth};
#if IN_PLACE
        const Panel panels = p->b + (ulong)k0 * p->ldb + first * LANES, last = panels + vectors * LANES;
#else
        Vector packed[(PANELS_N + LAST_COLUMN) * BLOCK_K * VECTORS], *spare = packed + PANELS_N * BLOCK_K * VECTORS;
        for (uint v = 0; v < vectors; v += VECTORS)
            pack_panel(p, packed + v * depth, (first + v) * LANES, pass, min((uint)VECTORS, vectors - v));
        if (has_last_column)
            pack_panel(p, spare, p->n - 1, pass, 1);
        const Panel panels = (Panel)packed, last = (Panel)spare;
#endif
        for (uint row = first_row; row < end_row; row += ROWS) {
            for (uint v = 0; v < vectors; v += VECTORS)
                multiply_patch(p, pass, panels + v * LANES * (IN_PLACE ? 1 : depth), row, (first + v) * LANES,
                               min((uint)VECTORS, vectors - v));
            if (has_last_column)
                multiply_last_column(p, pass, last, row);
        }
    }
}
