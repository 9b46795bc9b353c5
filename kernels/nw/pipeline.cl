// Both phases in one launch, for NVIDIA's GPUs.
//
// Groups take strips, in order, until none is left (strip.cl). Then each of their warps takes runs of 32 boxes, waits
// until the strips have passed them, and fills them (fill.cl). So F is written while its edges are still being found,
// and nobody waits for work that has not been started. A group that fills a multiprocessor keeps others out of its
// strip's way.
//
// WARPS    the warps in a group, at least 4
// ROWS     the rows of a lane in a strip: 4 or 8
// NARROW   whether every gain fits a byte. A dot product then takes it out of a word and adds it
// ALONE    whether there is one strip and one group, which then needs neither tickets nor fences

#include "nw/strip.cl"

#define GROUP WARP
#define sync_fillers sync_warp
#include "nw/fill.cl"

// How long a warp sleeps between two looks at a strip's progress.
#define PAUSE_NS 1000

// Strips run along a if `is_transposed`, and else along b. The mail and both `tickets` are zeros before and after.
kernel void pipeline(uint n, uint m, int penalty, global const uchar *restrict a, global const uchar *restrict b,
                     global const char *restrict scores, global int *rows, uint row_pitch, global int *columns,
                     uint column_pitch, global int *restrict f, uint is_transposed, global uint *mail_words,
                     global uint *tickets) {
    local union {
        StripMemory strip;
        int fill[WARPS][FILL_MEMORY];
    } memory;
    local uint taken;
    const int id = get_local_id(0), lane = id % WARP, warp = from_first_lane(id / WARP);
    const uint groups = get_num_groups(0);

    const uint down = is_transposed ? m : n, along = is_transposed ? n : m, strips = (down + STRIP - 1) / STRIP;
    const uint pitch = is_transposed ? column_pitch : row_pitch, cross_pitch = is_transposed ? row_pitch : column_pitch;
    global const uchar *const own = is_transposed ? b : a, *const passed = is_transposed ? a : b;
    global int *const lines = is_transposed ? columns : rows, *const cross_lines = is_transposed ? rows : columns;
    global int *const mail = (global int *)mail_words;
    for (uint turn = 0;; turn++) {
        if (!ALONE) {
            if (id == 0)
                taken = take_ticket(tickets, strips + groups);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        const uint strip = ALONE ? turn : taken;
        if (strip >= strips)
            break;
        if (warp <= COURIERS)
            prepare_strip(&memory.strip, down, along, penalty, own, passed, scores, strip, warp, lane);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (warp == 0)
            compute_strip(&memory.strip, down, along, lines, pitch, cross_lines, cross_pitch, mail, strip, lane);
        else if (warp <= COURIERS)
            serve_strip(&memory.strip, down, along, passed, lines, pitch, mail, strip, warp - 1, lane);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (!ALONE && id == 0) {
            fence();
            post(progress_of(mail, pitch, strip), INT_MAX);
            fence();
        }
    }

    const uint box_rows = (n + BOX - 1) / BOX, across = (m + WARP * BOX - 1) / (WARP * BOX), runs = box_rows * across;
    uint run;
    for (uint turn = 0;; turn++) {
        run = ALONE ? turn * WARPS + warp : from_first_lane(lane ? 0 : take_ticket(tickets + 1, runs + groups * WARPS));
        if (run >= runs)
            break;
        const uint top = (is_transposed ? run % box_rows : run / across) * BOX;
        const uint first = (is_transposed ? run / box_rows : run % across) * WARP * BOX;
        // A lane waits for each strip that has some of the edges, their corner included.
        const uint start = is_transposed ? first : top, end = min(start + (is_transposed ? WARP * BOX : BOX), down);
        const uint strip = (max(start, 1u) - 1) / STRIP + lane;
        if (!ALONE && strip * STRIP < end) {
            await(progress_of(mail, pitch, strip), is_transposed ? top + BOX : first + WARP * BOX, PAUSE_NS);
            fence();
        }
        sync_warp();
        fill_boxes(n, m, penalty, a, b, scores, rows, row_pitch, columns, column_pitch, f, top, first, lane,
                   memory.fill[warp]);
    }
    // The last ticket shows that nobody waits any more.
    if (!ALONE && run == runs + groups * WARPS - 1) {
        fence();
        for (uint strip = lane; strip < strips; strip += WARP)
            *progress_of(mail, pitch, strip) = 0;
    }
}
