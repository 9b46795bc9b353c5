// Finishing a tile from which all earlier levels have been subtracted.
//
// A quarter at a time is solved in local memory by substitution, and goes out as a record. The tensor cores then
// subtract its share from the later quarters. The sums of finished quarters may hold anything.

#include "lud/gpu/tile.cl"
#include "lud/gpu/triangles.cl"

INLINE void subtract_step(float *sums, const float4 *values, local const Record *slot) {
    const Halves halves = halves_of(values);
    float product[SUMS_EACH];
    multiply_stage(product, &halves, shared_address(slot->stage));
    subtract_product(sums, product);
}

// The four terms in 16 bytes of a stage, given the first.
#define PIECE(x) split_quad((float4)((x)[0], (x)[k_of(0, 1)], (x)[k_of(0, 2)], (x)[k_of(0, 3)]))

INLINE uint place_in_stage(uint line, uint piece) {
    return line * 8 + (piece ^ line % 8);
}

INLINE void write_record(global Record *record, const float4 *values, local const float *rows) {
    const uint id = get_local_id(0);
    global uint4 *stage = record->stage + place_in_stage(id / 8, id % 8);
    rows += id / 8 * PITCH + k_of(id % 8, 0);
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const Quad piece = PIECE(rows + i * GROUP / 8 * PITCH);
        (record->plain + id)[i * GROUP] = values[i];
        stage[i * GROUP] = piece.heads;
        stage[i * GROUP + HALF_BYTES / 16] = piece.tails;
    }
}

// A tile of L or of U. One warpgroup writes a record while the other multiplies.
INLINE void solve_tile(float *sums, Ring *ring, Panels panels, Tile tile, local float *lines) {
    const uint id = get_local_id(0), warp = own_warp();
#pragma unroll 1
    for (uint quarter = 0, step = tile.level * TILE_STEPS; quarter < TILE_STEPS; quarter++, step++) {
        local const Record *slot = slot_of(*ring, step);
        local float *rows = lines + quarter * DEPTH;
        refill(ring, panels, tile, step + 1, step + STAGES);
        await_part(*ring, step, PLAIN);
        float x[DEPTH];
        if (warp < 4)
            solve_line(x, rows + id * PITCH, 1, slot->triangle, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        float4 values[4];
        read_plain(values, rows);
        await_part(*ring, step, STAGE);
        global Record *record = record_of(panels, tile.side, tile.panel, step);
        if (warp < 4)
            write_record(record, values, rows);
        if (quarter < TILE_STEPS - 1)
            subtract_step(sums, values, slot);
        if (warp >= 4)
            write_record(record, values, rows);
        add_sums(lines, sums, quarter + 1, false);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id == 32 * ANNOUNCING_WARP)
            announce(panels, tile.side, tile.panel, step + 1);
        meet_lanes();
    }
}

// A work-item solves a line of a diagonal tile as the triangle appears, and puts it in a stage.
INLINE void follow(local float *line, int stride, local Record *own, local const Record *opposite, uint team) {
    float x[DEPTH];
    solve_line(x, line, stride, opposite->triangle, team);
#pragma unroll
    for (int i = 0; i < 8; i++) {
        const Quad piece = PIECE(x + k_of(i, 0));
        local uint4 *to = own->stage + place_in_stage(get_local_id(0) % TILE, i);
        to[0] = piece.heads;
        to[HALF_BYTES / 16] = piece.tails;
    }
    publish_arrivals();
}

// Has the copy engine send a stage from line `first` on.
INLINE void start_sending(global Record *to, local const Record *from, uint first) {
#pragma unroll
    for (uint i = 0; i < 2; i++)
        __asm__ volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(
                             (ulong)(to->stage + (i * TILE + first) * 8)),
                         "r"(shared_address(from->stage + (i * TILE + first) * 8)), "r"((TILE - first) * 128)
                         : "memory");
    __asm__ volatile("cp.async.bulk.commit_group;" ::: "memory");
}

INLINE void finish_sending(void) {
    __asm__ volatile("cp.async.bulk.wait_group 0;\nfence.proxy.async.global;" ::: "memory");
}

// A diagonal tile, which makes the records of both sides in two slots of the ring. The first warp factors. Of the
// others, those of the first warpgroup follow with the rows below, and those of the second with the columns to the
// right.
INLINE void factor_tile(float *sums, local Record *slots, Panels panels, Tile tile, uint n, local float *lines) {
    const uint id = get_local_id(0), warp = own_warp(), side = id % 32;
    const bool sends = warp == ANNOUNCING_WARP && side <= UPPER;
#pragma unroll 1
    for (uint quarter = 0, step = tile.level * TILE_STEPS; quarter < TILE_STEPS && step * DEPTH < n;
         quarter++, step++) {
        const uint first = quarter * DEPTH, next = first + DEPTH, team = 32 + 2 * (TILE - next);
        local float *rows = lines + first, *columns = lines + first * PITCH;
        if (warp == 0)
            factor_block(columns + first, PITCH, n - step * DEPTH, slots[LOWER].triangle, slots[UPPER].triangle, team);
        else if (warp % 4 > quarter)
            follow(warp < 4 ? rows + id * PITCH : columns + id % TILE, warp < 4 ? 1 : PITCH, slots + warp / 4,
                   slots + !(warp / 4), team);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (uint i = LOWER; i <= UPPER; i++)
            record_of(panels, i, tile.panel, step)->triangle[id / 8].quads[id % 8] =
                slots[i].triangle[id / 8].quads[id % 8];
        if (sends && next < TILE)
            start_sending(record_of(panels, side, tile.panel, step), slots + side, next);
        meet_lanes();
        // Only a warpgroup that has rows left.
        if (next < warp / 4 * 64 + 64) {
            float4 values[4];
            read_plain(values, rows);
            subtract_step(sums, values, slots + UPPER);
        }
        add_sums(lines, sums, quarter + 1, true);
        if (sends && next < TILE)
            finish_sending();
        meet_lanes();
        barrier(CLK_LOCAL_MEM_FENCE);
        if (sends)
            announce(panels, side, tile.panel, step + 1);
        meet_lanes();
    }
    // The copy engine will write to these slots again.
    publish_arrivals();
}
