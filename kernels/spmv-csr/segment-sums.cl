// The product of one block of `segment.cl`.
//
// A work-item adds up its entries row by row. What it has of a row that it does not finish is an open sum, and a scan
// brings those to the work-item that does.
//
// GROUP   the most work-items of a group

#include "spmv-csr/segment.cl"

typedef struct __attribute__((aligned(PER_LOAD(Key) * sizeof(Key)))) {
    Key of[PER_LOAD(Key)];
} Keys;

typedef struct __attribute__((aligned(PER_LOAD(Number) * sizeof(Number)))) {
    Number of[PER_LOAD(Number)];
} Numbers;

// The sum of those of `sums[-i * stride]` that are less than `reach` away, for i from `first` to RADIX - 1.
INLINE Number sum_back(local const Number *sums, uint first, uint stride, uint reach) {
    Number halves[2] = {0, 0};
#pragma unroll
    for (uint i = first; i < RADIX; i++)
        if (i * stride < reach)
            halves[i % 2] += *(sums - i * stride);
    return halves[0] + halves[1];
}

#define SEGMENTS                                                                                                       \
    global const Block *restrict blocks, global const uint *restrict marks, global const Keys *restrict keys,          \
        global const Numbers *restrict values

typedef struct {
    Number rows[GROUP * ITEMS], open[2][GROUP + 1];
#if SORTED
    Number placed[GROUP * ITEMS];
#endif
} Sums;

// After a barrier, `own->rows` has the rows that the group's block finishes. The last work-item is given the sum of the
// one that it does not.
INLINE Number multiply_block(local Sums *own, Block block, global const uint *marks, global const Keys *keys,
                             global const Numbers *values, global const Number *x) {
    const uint id = get_local_id(0), size = get_local_size(0), group = get_group_id(0);

    uint own_keys[ITEMS];
    Number entries[ITEMS], factors[ITEMS];
#pragma unroll
    for (uint load = 0; load < ITEMS / PER_LOAD(Key); load++) {
        const Keys some = keys[(group * (ITEMS / PER_LOAD(Key)) + load) * size + id];
#pragma unroll
        for (uint item = 0; item < PER_LOAD(Key); item++)
            own_keys[load * PER_LOAD(Key) + item] = some.of[item];
    }
    const uint mark = marks[group * size + id], ends = ENDS_OF(mark), reach = REACH_OF(mark);
#pragma unroll
    for (uint load = 0; load < ITEMS / PER_LOAD(Number); load++) {
        const Numbers some = values[(group * (ITEMS / PER_LOAD(Number)) + load) * size + id];
#pragma unroll
        for (uint item = 0; item < PER_LOAD(Number); item++)
            entries[load * PER_LOAD(Number) + item] = some.of[item];
    }
#pragma unroll
    for (uint item = 0; item < ITEMS; item++)
        factors[item] = x[column_of(own_keys[item], block.bases)];

#if SORTED
#pragma unroll
    for (uint item = 0; item < ITEMS; item++)
        own->placed[own_keys[item] % (1 << PLACE_BITS)] = times(entries[item], factors[item]);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    Number sum = 0;
    local Number *row = own->rows + ROW_OF(mark);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
#if SORTED
        sum += own->placed[item * size + id];
#else
        sum += times(entries[item], factors[item]);
#endif
        if (ends >> item & 1)
            *row++ = sum, sum = 0;
    }

    own->open[0][id + 1] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    Number before = sum_back(&own->open[0][id], 0, 1, reach);
    for (uint stride = RADIX, side = 1; stride < block.reach; stride *= RADIX, side ^= 1) {
        own->open[side][id] = before;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (stride < reach)
            before += sum_back(&own->open[side][id], 1, stride, reach);
    }
    if (ends && reach)
        own->rows[ROW_OF(mark)] += before;
    return ends ? sum : sum + before;
}
