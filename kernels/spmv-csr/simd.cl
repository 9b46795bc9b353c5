// For CPUs, on CSR as it is: a work-item takes a run of rows and multiplies four real entries at a time.
//
// Each finds its own run, so that all have about as much work.

#include "spmv-csr/number.cl"
#include "spmv-csr/prepare/search.cl"

// What the end of a row costs, in entries.
#define ROW_COST 4

// The first row of a work-item's run.
INLINE uint first_row(uint rows, global const uint *starts, uint run) {
    return row_at(starts, 0, rows, ROW_COST, (starts[rows] + ROW_COST * (ulong)rows) * run / get_global_size(0));
}

kernel void simd(CSR, VECTORS) {
    const uint run = get_global_id(0);
    for (size_t row = first_row(rows, starts, run), last = first_row(rows, starts, run + 1); row < last; row++) {
        size_t entry = starts[row];
        const size_t end = starts[row + 1];
        Number sum = 0;
#if !COMPLEX
        // A compiler may join loads into a gather, but not volatile ones. For four numbers, a gather is slower.
        global const volatile Number *at = x;
        REALS(4) sums = 0;
        for (; entry + 4 <= end; entry += 4)
            sums += vload4(0, values + entry) * (REALS(4))(at[columns[entry]], at[columns[entry + 1]],
                                                           at[columns[entry + 2]], at[columns[entry + 3]]);
        sum = (sums.x + sums.z) + (sums.y + sums.w);
#endif
        for (; entry < end; entry++)
            sum += times(values[entry], x[columns[entry]]);
        y[row] = sum;
    }
}
