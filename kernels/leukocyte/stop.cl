// A stop test that needs no barrier of its own. A group's changes are added up as integers, with one atomic for each
// work-item, which gives the same sum in any order.

#include "common/inline.cl"

// The cutoff in the units of the integer sum. A work-item adds at most twice this, so 1024 of them cannot overflow.
#define THRESHOLD (1 << 20)

// The units in a change of one. It stays finite for a cutoff of zero.
INLINE float units_of_change(float cutoff, int pixels) {
    return THRESHOLD / fmax(cutoff * pixels, 1e-30f);
}

// Adds to the total of a sweep, which is ready after the next barrier. There are three totals, the first zero to begin
// with: while one is added to and one is read, the third is cleared.
INLINE void add_change(local uint *totals, uint turn, float units) {
    atomic_add(&totals[turn], (uint)fmin(units + 0.5f, 2.0f * THRESHOLD));
    if (get_local_id(0) == 0)
        totals[turn == 2 ? 0 : turn + 1] = 0;
}
