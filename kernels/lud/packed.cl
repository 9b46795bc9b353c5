// For CPUs: one launch for each block of columns, with nearly all the work in the patches of sgemm/panels.cl.
//
//         first next end
//           +----+----+---+---+--+    A launch finds the block from `first` to `next` factored. Its cores draw tasks
//           from
//     first | LU | U  | U | U |U |    a counter. A task has some columns: it solves for their rows of U, which leaves
//      next +----+----+---+---+--+    them packed in its private panels, and takes L U from all the rows below.
//           |    |    |   |   |  |
//           | L  | 0  | 1 | 2 |3 |    Task 0 has the block from `next` to `end`, and goes on to factor it while the
//           other |    |    |   |   |  |    cores update the rest. Tasks get narrower, so that the cores end together.
//           +----+----+---+---+--+
//
// LANES, ROWS, VECTORS   the patch in registers. Blocks begin at multiples of its COLUMNS
// PANELS_N               the most panels of a task
// BLOCK_K                the most columns of a block

#define A_ALONG_K 1
#define IN_PLACE 0
#define LAST_COLUMN 0

// A, B and C are all parts of the one matrix. Patches end at row `m`.
typedef struct {
    global float *a, *b;
    uint lda, ldb, m, n, k;
} Product;

#include "sgemm/panels.cl"

// A panel has room for a last patch of rows that passes the block's end.
#define PANEL ((BLOCK_K + ROWS) * VECTORS)

INLINE global float *c_at(const Product *p, uint row, uint col) {
    return p->a + (ulong)row * p->lda + col;
}

INLINE uint run_from(const Product *p, uint col) {
    return p->n - col;
}

INLINE bool reads_c(Pass pass) {
    return true;
}

INLINE Vector updated(const Product *p, Pass pass, uint row, Vector sum, Vector old) {
    return old - sum;
}

INLINE Product rows_before(Product p, uint end) {
    p.m = end;
    return p;
}

INLINE uint vectors_from(const Product *p, uint col0) {
    return min((uint)VECTORS, CEIL_DIV(p->n - col0, LANES));
}

// Takes from a patch the product of L's columns `first` to `end` and the rows of U in a panel.
INLINE void update_patch(const Product *p, const Vector *panel, uint first, uint end, uint row0, uint col0) {
#if NATIVE
    // The patch may be in another core's cache, so it is asked for with the right to write.
#pragma unroll
    for (int r = 0; r < ROWS; r++)
#pragma unroll
        for (int x = 0; x < COLUMNS; x += 16)
            __builtin_prefetch(c_at(p, row0 + r, col0 + x), 1);
#endif
    if (first < end)
        multiply_patch(p, (Pass){first, end - first, true}, (Panel)panel, row0, col0, vectors_from(p, col0));
}

// Solves for a panel of U, from row `first` to the last of `p`, and packs it.
HOT void solve_u(const Product *p, Vector *panel, uint first, uint col0) {
    const Product own = *p;
    for (uint row0 = first; row0 < own.m; row0 += ROWS) {
        update_patch(p, panel, first, row0, row0, col0);
        for (uint v = 0; v < vectors_from(&own, col0); v++) {
            const uint col = col0 + v * LANES;
            Vector u[ROWS];
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                global float *line = c_at(&own, min(row0 + r, own.m - 1), 0);
                u[r] = load_some(line + col, own.n - col);
#pragma unroll
                for (int i = 0; i < r; i++)
                    u[r] -= line[min(row0 + i, own.m - 1)] * u[i];
            }
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                panel[(row0 - first + r) * VECTORS + v] = u[r];
                if (row0 + r < own.m)
                    store_some(u[r], c_at(&own, row0 + r, col), own.n - col);
            }
        }
    }
}

// The U of a square on the diagonal: what is above its pivots, with zeros elsewhere, and their reciprocals.
typedef struct {
    Vector above[COLUMNS][VECTORS], reciprocals[VECTORS];
} Triangle;

// Factors the square at [corner, corner], which ends with the rows of `p`. A column of L is divided by its pivot last.
HOT void factor_square(const Product *p, Triangle *u, uint corner) {
    const Product own = *p;
    const int size = own.m - corner, vectors = CEIL_DIV(size, LANES);
    Vector square[COLUMNS][VECTORS];
    for (int v = 0; v < VECTORS; v++) {
        u->reciprocals[v] = 0.0f;
        for (int row = 0; row < size; row++)
            square[row][v] =
                v < vectors ? load_some(c_at(&own, corner + row, corner + v * LANES), size - v * LANES) : 0;
    }
#pragma unroll
    for (int at = 0; at < VECTORS; at++)
        for (int k = at * LANES; k < min(size, (at + 1) * LANES); k++) {
            const float reciprocal = ((float *)u->reciprocals)[k] = 1.0f / ((float *)square[k])[k];
            Vector above[VECTORS];
#pragma unroll
            for (int v = at; v < VECTORS; v++)
                u->above[k][v] = above[v] = lane_numbers() + v * LANES > k ? square[k][v] : 0.0f;
            for (int row = k + 1; row < size; row++) {
                const float l = ((float *)square[row])[k] * reciprocal;
#pragma unroll
                for (int v = at; v < VECTORS; v++)
                    square[row][v] -= l * above[v];
            }
        }
    for (int row = 0; row < size; row++)
        for (int v = 0; v < vectors; v++)
            store_some(square[row][v] * (lane_numbers() + v * LANES < row ? u->reciprocals[v] : 1.0f),
                       c_at(&own, corner + row, corner + v * LANES), size - v * LANES);
}

// One lane of a vector in all its lanes. Unless told the instruction, LLVM goes through memory for it.
INLINE Vector spread(Vector value, int lane) {
#if defined(__AVX512F__) && LANES == 16
    return __builtin_ia32_permvarsf512(value, (Lanes)lane);
#elif defined(__AVX2__) && LANES == 8
    return __builtin_ia32_permvarsf256(value, (Lanes)lane);
#else
    return ((float *)&value)[lane];
#endif
}

// Solves for a patch of L below such a square, in registers. Rows past the end repeat the last.
HOT void solve_l(const Product *p, const Triangle *u, uint row0, uint col0) {
    global Unaligned *lines[ROWS];
    Vector patch[ROWS][VECTORS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        lines[r] = (global Unaligned *)c_at(p, min(row0 + r, p->m - 1), col0);
#pragma unroll
        for (int v = 0; v < VECTORS; v++)
            patch[r][v] = lines[r][v];
    }
#pragma unroll
    for (int at = 0; at < VECTORS; at++) {
        for (int k = at * LANES; k < (at + 1) * LANES; k++)
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                const Vector l = spread(patch[r][at] * u->reciprocals[at], k % LANES);
#pragma unroll
                for (int v = at; v < VECTORS; v++)
                    patch[r][v] -= l * u->above[k][v];
            }
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            lines[r][at] = patch[r][at] * u->reciprocals[at];
    }
}

// Factors the columns from `first` to `end`, a panel at a time. Each first catches up with those before it.
HOT void factor_block(const Product *p, Vector *panel, uint first, uint end) {
    for (uint col = first; col < end; col += COLUMNS) {
        const Product above = rows_before(*p, col), square = rows_before(*p, min(col + COLUMNS, end));
        Triangle u;
        solve_u(&above, panel, first, col);
        for (uint row = col; row < square.m; row += ROWS)
            update_patch(&square, panel, first, col, row, col);
        factor_square(&square, &u, col);
        for (uint row = square.m; row < p->m; row += ROWS) {
            update_patch(p, panel, first, col, row, col);
            solve_l(p, &u, row, col);
        }
    }
}

// Applies the block from `first` to `next` to the columns from `left` to `right`.
HOT void update_columns(const Product *p, Vector *panels, uint first, uint next, uint left, uint right) {
    const Product block = rows_before(*p, next);
    for (; left < right; left += PANELS_N * COLUMNS) {
        const uint count = min((uint)PANELS_N, CEIL_DIV(right - left, COLUMNS));
        for (uint i = 0; i < count; i++)
            solve_u(&block, panels + i * PANEL, first, left + i * COLUMNS);
        for (uint row = next; row < p->m; row += ROWS)
            for (uint i = 0; i < count; i++)
                update_patch(p, panels + i * PANEL, first, next, row, left + i * COLUMNS);
    }
}

kernel void packed(global float *a, uint n, uint first, uint next, uint end, volatile global uint *counter) {
    const Product p = {a, a, n, n, n, n, n};
    const uint cores = get_num_groups(0);
    Vector panels[PANELS_N * PANEL];
    uint task = 0, left = next, right = end;
    while (true) {
        const uint drawn = atomic_inc(counter);
        for (; task < drawn && left < n; task++) {
            left = right;
            right = min(n, left + clamp((n - left) / (2 * cores * COLUMNS), 1u, (uint)PANELS_N) * COLUMNS);
        }
        if (left == n) {
            // Each core draws one number too many, and the last clears the counter.
            if (drawn == task + cores - 1)
                atomic_xchg(counter, 0);
            return;
        }
        if (first < next)
            update_columns(&p, panels, first, next, left, right);
        if (task == 0)
            factor_block(&p, panels, next, end);
    }
}
