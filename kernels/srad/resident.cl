// All steps in one launch. Each group keeps a tile of the picture in local memory, and each work-item updates one patch
// of it (patch.cl). The groups must run at the same time, unless there is only one.
//
// Before each step a group posts the rim of its tile and its sum of squares. It then waits for the ring around its
// tile, which is part of its neighbours' rims, and for every group's sum:
//
//     o o o o o o o o o      o  the ring: one pixel to the north and west, two to the south and east
//     o r r r r r r o o      r  the rim: two pixels to the north and west, one to the south and east
//     o r r r r r r o o
//     o r r . . . r o o
//     o r r r r r r o o
//     o o o o o o o o o
//     o o o o o o o o o
//
// A letter is one word of 64 bits, with a float and the number of its round, so it needs no fence and no flag. Even and
// odd rounds have boxes of their own. A box is free again two rounds later, because no group can end a round until all
// have posted their sums, and so have read all of the round before. The mail starts as zeros.
//
// GROUP    see sums.cl; no fewer than the groups
// HEIGHT   see patch.cl
// ACROSS   the patches along a tile's row

#define SPACE local
#define AHEAD 1

#include "srad/patch.cl"
#include "srad/sums.cl"

#define WIDE (4 * ACROSS)
#define TALL (GROUP / ACROSS * HEIGHT)
#define PITCH (WIDE + 4)
// Where a pixel of the tile or its ring is. A row's last two floats and the next row's first are side by side.
#define CELL(y, x) (((y) + 1) * PITCH + (x) + 4)

#define RIM (3 * (WIDE + TALL))
#define RING (RIM + 9)
// The letters that one work-item sends or waits for, sums aside.
#define LETTERS ((RING + GROUP - 1) / GROUP)
#define NO_BOX UINT_MAX

typedef volatile global ulong *Mail;

// Three whole rows, and then three whole columns.
INLINE int2 rim_pixel(int i) {
    const int j = i - 3 * WIDE;
    return j < 0 ? (int2)(i % WIDE, i < 2 * WIDE ? i / WIDE : TALL - 1)
                 : (int2)(j < 2 * TALL ? j / TALL : WIDE - 1, j % TALL);
}

INLINE int rim_number(int y, int x) {
    return y < 2 || y == TALL - 1 ? min(y, 2) * WIDE + x : 3 * WIDE + min(x, 2) * TALL + y;
}

// Three rows with the corners, and then three columns.
INLINE int2 ring_pixel(int i) {
    const int j = i - 3 * (WIDE + 3), row = i / (WIDE + 3), column = j / TALL;
    return j < 0 ? (int2)(i % (WIDE + 3) - 1, row == 0 ? -1 : TALL - 1 + row)
                 : (int2)(column == 0 ? -1 : WIDE - 1 + column, j % TALL);
}

INLINE void post(Mail mail, uint box, uint round, float value) {
    mail[box] = upsample(round, as_uint(value));
}

// Waits for all these boxes at once. Where there is none, the value is zero.
INLINE void await(Mail mail, const uint boxes[], int count, uint round, float values[]) {
    ulong letters[LETTERS + 1];
#pragma unroll
    for (int i = 0; i < count; i++)
        letters[i] = boxes[i] == NO_BOX ? upsample(round, 0u) : 0;
    bool is_missing;
    do {
        is_missing = false;
#pragma unroll
        for (int i = 0; i < count; i++)
            if ((uint)(letters[i] >> 32) != round)
                letters[i] = mail[boxes[i]];
#pragma unroll
        for (int i = 0; i < count; i++)
            is_missing |= (uint)(letters[i] >> 32) != round;
    } while (is_missing);
#pragma unroll
    for (int i = 0; i < count; i++)
        values[i] = as_float((uint)letters[i]);
}

// The picture's rows and columns are `down` and `along` floats apart. Each half of the mail has GROUP boxes for sums,
// and then each group's rim.
kernel void diffuse(uint rows, uint columns, uint down, uint along, float share, float rate, uint steps,
                    global const float *restrict picture, Mail all_mail, global float *restrict result) {
    local Tally tally;
    local float4 quads[CELL(TALL + 2, 0) / 4];
    local float *tile = (local float *)quads;
    const int id = get_local_id(0), group = get_group_id(0), groups = get_num_groups(0);
    const int tiles_along = (columns + WIDE - 1) / WIDE, top = group / tiles_along * TALL,
              left = group % tiles_along * WIDE;
    const int own_y = id / ACROSS * HEIGHT, own_x = id % ACROSS * 4, row = top + own_y, column = left + own_x;
    const int rows_left = rows - row, columns_left = columns - column;

    uint boxes[LETTERS + 1], ring_cells[LETTERS], rim_cells[LETTERS];
    boxes[LETTERS] = id < groups && id != group ? id : NO_BOX;
#pragma unroll
    for (int i = 0; i < LETTERS; i++) {
        const int2 ring = ring_pixel(i * GROUP + id), rim = rim_pixel(i * GROUP + id);
        const uint y = top + ring.y, x = left + ring.x, owner = y / TALL * tiles_along + x / WIDE;
        const bool has_box = i * GROUP + id < RING && y < rows && x < columns;
        boxes[i] = has_box ? GROUP + owner * RIM + rim_number(y % TALL, x % WIDE) : NO_BOX;
        ring_cells[i] = CELL(ring.y, ring.x), rim_cells[i] = CELL(rim.y, rim.x);
    }

    float4 own[HEIGHT];
    float sum = 0.0f, values[LETTERS + 1];
    const int4 is_within = (int4)(0, 1, 2, 3) < columns_left;
#pragma unroll
    for (int y = 0; y < HEIGHT; y++) {
        float levels[4];
#pragma unroll
        for (int x = 0; x < 4; x++)
            levels[x] = picture[min((uint)row + y, rows - 1) * down + min((uint)column + x, columns - 1) * along];
        own[y] = is_within && (int4)y < rows_left ? exp(vload4(0, levels) * (1.0f / 255.0f)) : 0.0f;
        sum += dot(own[y], (float4)1.0f);
    }
    sum = group_total(&tally, sum);
    if (id == group)
        post(all_mail, group, 1, sum);
    await(all_mail, boxes + LETTERS, 1, 1, values);
    const float mean = group_total(&tally, id == group ? sum : values[0]) * share;
    sum = 0.0f;
#pragma unroll
    for (int y = 0; y < HEIGHT; y++) {
        own[y] = own[y] > 0.0f ? own[y] - mean : 0.0f;
        sum += dot(own[y], own[y]);
    }

    for (uint round = 2; round < steps + 2; round++) {
        Mail mail = all_mail + (round + 1) % 2 * (GROUP + groups * RIM);
        hand_in(&tally, sum);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int y = 0; y < HEIGHT; y++)
            quads[CELL(own_y + y, own_x) / 4] = own[y];
        add_terms(&tally);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id == group) {
            sum = total_of(&tally);
            post(mail, group, round, sum);
        }
#pragma unroll
        for (int i = 0; i < LETTERS; i++)
            if (i * GROUP + id < RIM)
                post(mail, GROUP + group * RIM + i * GROUP + id, round, tile[rim_cells[i]]);

        await(mail, boxes, LETTERS + 1, round, values);
#pragma unroll
        for (int i = 0; i < LETTERS; i++)
            if (i * GROUP + id < RING)
                tile[ring_cells[i]] = values[i];
        hand_in(&tally, id == group ? sum : values[LETTERS]);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_terms(&tally);
        Patch patch;
        open_patch(&patch, tile + CELL(own_y, own_x), PITCH, row, column, rows, columns);
        barrier(CLK_LOCAL_MEM_FENCE);
        const Law law = law_of(total_of(&tally), share, mean);
        sum = 0.0f;
#pragma unroll
        for (int y = 0; y < HEIGHT; y++) {
            own[y] = next_row(&patch, y, law, rate);
            sum += y < rows_left ? dot(own[y], own[y]) : 0.0f;
        }
    }

#pragma unroll
    for (int y = 0; y < HEIGHT; y++) {
        const float4 levels = 255.0f * log(own[y] + mean);
#pragma unroll
        for (int x = 0; x < 4; x++)
            if (y < rows_left && x < columns_left)
                result[(row + y) * down + (column + x) * along] = component(levels, x);
    }
}
