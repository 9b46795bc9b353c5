// Binary searches among rows.

#include "common/inline.cl"

// The last row from `first` to `last` that begins at or before `place`, where each row takes `weight` places beside one
// for each of its entries.
INLINE uint row_at(global const uint *starts, uint first, uint last, uint weight, ulong place) {
    while (first < last) {
        const uint middle = last - (last - first) / 2;
        if (starts[middle] + (ulong)weight * middle <= place)
            first = middle;
        else
            last = middle - 1;
    }
    return first;
}
