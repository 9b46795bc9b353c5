// For CPUs: a launch for each anti-diagonal of large tiles, and in a tile row by row, a vector of cells at a time.
//
// In G, a row is the running maximum of what each cell gets from the row above, which a vector finds by shifting itself
// log2(LANES) times. Scores come from a profile: for each letter, a row of its scores with all of b.
//
// LANES    the ints in a vector: 4, 8 or 16
// WIDEST   the most columns of a tile

#include "common/lanes.cl"
#include "nw/scores.cl"

typedef Lanes UnalignedLanes __attribute__((aligned(4)));
typedef WITH_LANES(char, LANES) Scores;

// Lane i of the result is lane `pick(i, by)` of `low` followed by `high`.
#define LIST4(pick, by, i) pick(i, by), pick(i + 1, by), pick(i + 2, by), pick(i + 3, by)
#define LIST8(pick, by, i) LIST4(pick, by, i), LIST4(pick, by, i + 4)
#define LIST16(pick, by, i) LIST8(pick, by, i), LIST8(pick, by, i + 8)
#if NATIVE
#define PICKED(low, high, pick, by) __builtin_shufflevector(low, high, WITH_LANES(LIST, LANES)(pick, by, 0))
#else
#define PICKED(low, high, pick, by) shuffle2(low, high, (WITH_LANES(uint, LANES))(WITH_LANES(LIST, LANES)(pick, by, 0)))
#endif
#define SHIFTED(i, by) (LANES + (i) - (by))
#define EARLIER(i, by) ((i) < (by) ? 0 : (i) - (by))
#define LAST(i, by) (LANES - 1)

// PoCL's `max` is a call that splits the vector.
INLINE Lanes larger(Lanes x, Lanes y) {
    return x > y ? x : y;
}

INLINE Lanes running_maximum(Lanes x) {
    x = larger(x, PICKED(x, x, EARLIER, 1));
    x = larger(x, PICKED(x, x, EARLIER, 2));
    if (LANES > 4)
        x = larger(x, PICKED(x, x, EARLIER, 4));
    if (LANES > 8)
        x = larger(x, PICKED(x, x, EARLIER, 8));
    return x;
}

// Each row of the profile has `pitch` scores, a whole number of vectors.
kernel void profile(uint m, global const uchar *b, global const char *scores, global char *profile, uint pitch) {
    const uint end = share_start(pitch, 0, get_group_id(0) + 1);
    for (uint j = share_start(pitch, 0, get_group_id(0)); j < end; j++) {
        global const char *const of = scores + b[min(j, m - 1)] * LETTERS;
#pragma unroll
        for (uint letter = 0; letter < LETTERS; letter++)
            profile[letter * pitch + j] = of[letter];
    }
}

// Turns `cells` into the next row of G, and writes `width` cells of F. `lifted` is G - F for the first of them.
// The cells below them are fetched meanwhile, which processors do not foresee.
HOT static void next_row(Lanes *cells, int corner, int beside, global const Scores *scores, int penalty, int lifted,
                         global int *f, uint width, size_t pitch) {
    Lanes before = corner, carry = beside, lifts = lifted + lane_numbers() * penalty;
    for (uint j = 0; j < width; j += LANES, cells++, scores++, lifts += LANES * penalty) {
#if NATIVE
        const Lanes above = *cells, gains = __builtin_convertvector(*scores, Lanes) + 2 * penalty;
#else
        const Lanes above = *cells, gains = WITH_LANES(convert_int, LANES)(*scores) + 2 * penalty;
#endif
        const Lanes own = running_maximum(larger(PICKED(before, above, SHIFTED, 1) + gains, above));
        *cells = larger(own, carry);
        carry = larger(PICKED(own, own, LAST, 0), carry);
        before = above;
        fetch_ahead((global const float *)(f + pitch + j));
        if (j + LANES <= width) {
            *(global UnalignedLanes *)(f + j) = *cells - lifts;
        } else {
            for (uint lane = 0; j + lane < width; lane++)
                f[j + lane] = ((const int *)cells)[lane] - lifted - (int)(j + lane) * penalty;
        }
    }
}

kernel void simd(uint n, uint m, int penalty, global const uchar *a, global const char *profile, uint profile_pitch,
                 global int *f, uint tile_height, uint tile_width, uint diagonal, uint first_tile_row) {
    const uint tile_row = first_tile_row + get_group_id(0);
    const uint top = tile_row * tile_height, left = (diagonal - tile_row) * tile_width;
    const uint bottom = min(top + tile_height, n), width = min(m - left, tile_width);
    const size_t pitch = m + 1;
    global int *row = f + top * pitch + left;

    for (uint j = left != 0; top == 0 && j <= width; j++)
        row[j] = -(int)(left + j) * penalty;
    Lanes cells[WIDEST / LANES];
    cells[(width - 1) / LANES] = ORIGIN;
    for (uint j = 0; j < width; j++)
        ((int *)cells)[j] = row[j + 1] + lift(top, left + j + 1, penalty);
    int corner = row[0] + lift(top, left, penalty);
    for (uint i = top + 1; i <= bottom; i++) {
        row += pitch;
        if (left == 0)
            row[0] = -(int)i * penalty;
        const int beside = row[0] + lift(i, left, penalty);
        global const Scores *const scores = (global const Scores *)(profile + a[i - 1] * profile_pitch + left);
        next_row(cells, corner, beside, scores, penalty, lift(i, left + 1, penalty), row + 1, width, pitch);
        corner = beside;
    }
}
