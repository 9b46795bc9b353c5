// For CPUs: a work-item takes a run of rows and multiplies four real entries at a time.
//
// Work-item i has the rows from bounds[i] up to bounds[i + 1]. The host gives each about as many entries.

#include "spmv-csr/number.cl"

kernel void simd(CSR, VECTORS, global const uint *restrict bounds) {
    for (size_t row = bounds[get_global_id(0)], last = bounds[get_global_id(0) + 1]; row < last; row++) {
        size_t entry = starts[row];
        const size_t end = starts[row + 1];
        Number sum = 0;
#if !COMPLEX
        REALS(4) sums = 0;
        for (; entry + 4 <= end; entry += 4)
            sums += vload4(0, values + entry) *
                    (REALS(4))(x[columns[entry]], x[columns[entry + 1]], x[columns[entry + 2]], x[columns[entry + 3]]);
        sum = (sums.x + sums.z) + (sums.y + sums.w);
#endif
        for (; entry < end; entry++)
            sum += times(values[entry], x[columns[entry]]);
        y[row] = sum;
    }
}
