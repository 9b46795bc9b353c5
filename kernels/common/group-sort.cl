// A bitonic sort in local memory by a whole work-group.
//
// Key   an unsigned type

#include "common/inline.cl"

// Every comparison puts the smaller key first, so a count that is no power of two needs no padding. A barrier comes
// first and last.
INLINE void group_sort(local Key *keys, uint count) {
    const uint bits = 32 - clz(max(count, 2u) - 1);
    uint run = 1, gap = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint left = bits * (bits + 1) / 2; left; left--) {
        for (uint pair = get_local_id(0); pair < 1 << (bits - 1); pair += get_local_size(0)) {
            const uint first = 2 * pair - (pair & (gap - 1)), second = first ^ (gap == run ? 2 * run - 1 : gap);
            if (second < count) {
                const Key a = keys[first], b = keys[second];
                keys[first] = min(a, b), keys[second] = max(a, b);
            }
        }
        run *= gap == 1 ? 2 : 1;
        gap = gap == 1 ? run : gap / 2;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
