// For GPUs: one work-group per window, and a patch of pixels that stays in each work-item's registers.
//
// Only the patches' borders pass through local memory, in two copies, so a sweep needs one barrier. What flows into a
// pixel from a neighbour is what flows out of that neighbour, so each pair is computed once.
//
// With a hard step, a flux is a difference clamped to 0..1, which is one instruction. That leaves out the step's
// OVERSHOOT, a millionth of each difference, which is added apart and worked out anew only every few sweeps.
//
// Patches that overhang the window have ghost pixels. They never change by themselves, and those next to the window
// copy its edge.
//
// ROWS, COLS                 the pixels of a work-item
// GROUP                      the work-items of a group, enough for the largest window
// GHOST_ROWS, GHOST_COLS     bit i is set if, in some window, a patch's first ghosts are in its row or column i

typedef float Value;
#include "leukocyte/imgvf.cl"
#include "leukocyte/stop.cl"

// Where each side of a border starts. Its pixels are GROUP apart, so that neighbouring work-items use different banks.
#define TOP 0
#define BOTTOM (COLS * GROUP)
#define LEFT (2 * COLS * GROUP)
#define RIGHT (LEFT + ROWS * GROUP)
#define BORDERS (RIGHT + ROWS * GROUP)

// The sweeps that one estimate of the overshoot serves. In each, it is off by at most 3e-7 times the field's change
// since.
#define REFRESH 16

// A patch with one more pixel all round.
typedef float Patch[ROWS + 2][COLS + 2];

// Intel's compiler for CPUs (2026.22) loses the gains after the first sweep, unless they stay in memory.
#if INTEL_CPU
#define KEPT volatile
#else
#define KEPT
#endif

// A sweep adds by_flow inflow + steady - pull w to a pixel w, where `steady` is `pulled_image` and the overshoot.
// Ghosts have zeros.
typedef struct {
    float by_flow, pull, pulled_image, steady;
} Gains;

// Where a work-item finds the pixels around its patch: on the sides, and in the corners clockwise from the top left.
typedef struct {
    int above, below, left, right, corners[4];
} Sources;

// At the window's edge, the neighbour is the patch itself, and the side that faces outwards.
INLINE Sources sources_of(int id, int across, int down) {
    const bool has_left = id % across > 0, has_right = id % across < across - 1;
    const int above = id >= across ? BOTTOM + id - across : TOP + id;
    const int below = id / across < down - 1 ? TOP + id + across : BOTTOM + id;
    const int before = has_left ? (COLS - 1) * GROUP - 1 : 0, after = has_right ? 1 : (COLS - 1) * GROUP;
    return (Sources){above,
                     below,
                     has_left ? RIGHT + id - 1 : LEFT + id,
                     has_right ? LEFT + id + 1 : RIGHT + id,
                     {above + before, above + after, below + after, below + before}};
}

INLINE void write_border(local float *own, Patch w) {
#pragma unroll
    for (int c = 0; c < COLS; c++) {
        own[TOP + c * GROUP] = w[1][c + 1];
        own[BOTTOM + c * GROUP] = w[ROWS][c + 1];
    }
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        own[LEFT + r * GROUP] = w[r + 1][1];
        own[RIGHT + r * GROUP] = w[r + 1][COLS];
    }
}

INLINE void read_surroundings(Patch w, local const float *borders, const Sources *from) {
#pragma unroll
    for (int c = 0; c < COLS; c++) {
        w[0][c + 1] = borders[from->above + c * GROUP];
        w[ROWS + 1][c + 1] = borders[from->below + c * GROUP];
    }
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        w[r + 1][0] = borders[from->left + r * GROUP];
        w[r + 1][COLS + 1] = borders[from->right + r * GROUP];
    }
    w[0][0] = borders[from->corners[0]];
    w[0][COLS + 1] = borders[from->corners[1]];
    w[ROWS + 1][COLS + 1] = borders[from->corners[2]];
    w[ROWS + 1][0] = borders[from->corners[3]];
}

// What flows into pixel (r, c) from the one at (down, across) from it: the overshoot alone, or all the rest.
INLINE float flux(Patch w, int r, int c, int down, int across, float3 flow, bool overshoot) {
    const float own = w[r][c], other = w[r + down][c + across];
#if HARD_STEP
    const float along = across * FLOW_X + down * FLOW_Y;
    if (overshoot)
        return along == 0.0f ? 0.0f : (along > 0.0f ? 0.5f : -0.5f) * OVERSHOOT * fabs(other - own);
    return along > 0.0f   ? fmin(fmax(other - own, 0.0f), 1.0f)
           : along < 0.0f ? -fmin(fmax(own - other, 0.0f), 1.0f)
                          : 0.5f * (other - own);
#else
    return 0.5f * inflow(other - own, down, across, flow);
#endif
}

// From all eight neighbours. The compiler finds the fluxes that two pixels share.
INLINE float net_flux(Patch w, int r, int c, float3 flow, bool overshoot) {
    return flux(w, r, c, 0, 1, flow, overshoot) - flux(w, r, c - 1, 0, 1, flow, overshoot) +
           flux(w, r, c, 1, 0, flow, overshoot) - flux(w, r - 1, c, 1, 0, flow, overshoot) +
           flux(w, r, c, 1, 1, flow, overshoot) - flux(w, r - 1, c - 1, 1, 1, flow, overshoot) +
           flux(w, r, c, 1, -1, flow, overshoot) - flux(w, r - 1, c + 1, 1, -1, flow, overshoot);
}

INLINE void estimate_overshoot(Patch w, KEPT Gains gains[ROWS][COLS], float3 flow) {
#pragma unroll
    for (int i = 0; i < ROWS * COLS; i++) {
        const int r = i / COLS, c = i % COLS;
        gains[r][c].steady = gains[r][c].pulled_image + gains[r][c].by_flow * net_flux(w, r + 1, c + 1, flow, true);
    }
}

// Makes that share of a sweep, all or none, and returns the sum of its changes.
INLINE float sweep_patch(Patch w, KEPT Gains gains[ROWS][COLS], float3 flow, float share) {
    float next[ROWS][COLS], changes[2] = {0.0f, 0.0f};
#pragma unroll
    for (int i = 0; i < ROWS * COLS; i++) {
        const int r = i / COLS + 1, c = i % COLS + 1;
        const Gains own = gains[r - 1][c - 1];
        const float change = own.by_flow * net_flux(w, r, c, flow, false) + (own.steady - own.pull * w[r][c]);
        next[r - 1][c - 1] = w[r][c] + share * change;
        changes[i % 2] += fabs(change);
    }
#pragma unroll
    for (int i = 0; i < ROWS * COLS; i++)
        w[i / COLS + 1][i % COLS + 1] = next[i / COLS][i % COLS];
    return changes[0] + changes[1];
}

// `inside` is the number of the patch's rows and columns that the window has.
INLINE void copy_edge_to_ghosts(Patch w, int2 inside) {
#pragma unroll
    for (int i = 0; i < ROWS * COLS; i++)
        if ((GHOST_COLS >> i % COLS) & (inside.y == i % COLS))
            w[i / COLS + 1][i % COLS + 1] = w[i / COLS + 1][i % COLS];
#pragma unroll
    for (int i = 0; i < ROWS * COLS; i++)
        if ((GHOST_ROWS >> i / COLS) & (inside.x == i / COLS))
            w[i / COLS + 1][i % COLS + 1] = w[i / COLS][i % COLS + 1];
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void patches(IMGVF_PARAMETERS) {
    local float borders[2][BORDERS];
    local uint totals[3];
    const Window window = own_window(windows);
    const int id = get_local_id(0), across = (window.cols + COLS - 1) / COLS, down = (window.rows + ROWS - 1) / ROWS;
    const int top = id / across * ROWS, left = id % across * COLS;
    const int2 inside = (int2)(window.rows - top, window.cols - left);
    // Spare work-items have only ghosts, which nobody reads.
    const Sources sources = sources_of(min(id, across * down - 1), across, down);
    const float3 flow = (float3)(vx, vy, 1.0f / e);
    const float scale = units_of_change(cutoff, window.rows * window.cols);

    Patch w;
    KEPT Gains gains[ROWS][COLS];
#pragma unroll
    for (int i = 0; i < ROWS * COLS; i++) {
        const int r = i / COLS, c = i % COLS;
        const float value =
            image[window.offset + min(top + r, window.rows - 1) * window.cols + min(left + c, window.cols - 1)];
        const float weight = r < inside.x && c < inside.y ? 1.0f : 0.0f, pull = weight * value * (1.0f / LAMBDA);
        // Mesa 25.0 compiles an assignment of the whole struct wrongly.
        gains[r][c].by_flow = (weight - pull) * (MU / LAMBDA);
        gains[r][c].pull = pull;
        gains[r][c].pulled_image = pull * value;
        gains[r][c].steady = pull * value;
        w[r + 1][c + 1] = value;
    }
    write_border(borders[0] + id, w);
    if (id == 0)
        totals[0] = 0, totals[2] = THRESHOLD + 1;

    // Nothing branches between one barrier and the next, so computing overlaps with reading and writing. For that, the
    // stop is noticed only in the next turn, and from then on turns change nothing.
    uint sweep = 0, turn = 0;
    bool goes_on = true;
    do {
#pragma unroll
        for (int copy = 0; copy < 2; copy++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            goes_on &= (totals[turn == 0 ? 2 : turn - 1] > THRESHOLD) & (sweep < limit);
            read_surroundings(w, borders[copy], &sources);
            const float change = sweep_patch(w, gains, flow, goes_on ? 1.0f : 0.0f);
            copy_edge_to_ghosts(w, inside);
            write_border(borders[1 - copy] + id, w);
            add_change(totals, turn, change * scale);
            turn = turn == 2 ? 0 : turn + 1;
            sweep += goes_on;
        }
        if (HARD_STEP && sweep % REFRESH == 2)
            estimate_overshoot(w, gains, flow);
    } while (goes_on);

    // Unrolled, these stores were vectorised wrongly by PoCL 3.1.
    float result[ROWS * COLS];
#pragma unroll
    for (int i = 0; i < ROWS * COLS; i++)
        result[i] = w[i / COLS + 1][i % COLS + 1];
    for (int r = 0; r < min(ROWS, inside.x); r++)
        for (int c = 0; c < min(COLS, inside.y); c++)
            field[window.offset + (top + r) * window.cols + left + c] = result[r * COLS + c];
    if (id == 0)
        sweeps[get_group_id(0)] = sweep;
}
