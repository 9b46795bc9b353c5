// LU in one launch, on Hopper's tensor cores, with the three TF32 products of sgemm's `tensor`.
//
// A work-group takes a tile of 128 x 128 (tile.cl), subtracts the product of the L to its left and the U above it,
// solves it (finish.cl), and writes it once. Tiles of U are held transposed, so that both factors take the same code.
// Tickets give the tiles out level by level:
//
//   0  2  4  6
//   1  7  9 11
//   3  8 12 14
//   5 10 13 15
//
// A tile waits only for earlier tickets, and for 32 pivots at a time (records.cl). So the chain of diagonal tiles
// runs beside the products of later levels. The order of every sum is fixed.

#include "lud/gpu/finish.cl"

// A level of `width` tiles on each side has 2 width - 1 tickets.
INLINE Tile tile_of(uint ticket, uint levels) {
    const uint left = levels * levels - ticket;
    uint width = sqrt((float)left);
    width += width * width < left;
    const uint level = levels - width, index = width * width - left;
    return (Tile){index > 0 && index % 2 == 0 ? UPPER : LOWER, level + (index + 1) / 2, level};
}

// The two warpgroups take turns at the tensor cores, as in sgemm/tensor-loop.cl.
INLINE void update_tile(float *sums, Ring *ring, Panels panels, Tile tile) {
    const uint warpgroup = get_local_id(0) / 128;
#pragma unroll 1
    for (uint step = 0; step < tile.level * TILE_STEPS; step++) {
        if (ring->copied <= step)
            refill(ring, panels, tile, step + 1, step + STAGES - 1);
        local const Record *slot = slot_of(*ring, step);
        await_part(*ring, step, PLAIN);
        float4 values[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            values[i] = slot->plain[i * GROUP + get_local_id(0)];
        const Halves halves = halves_of(values);
        float product[SUMS_EACH];
        await_part(*ring, step, STAGE);
        turn_wait(1 + warpgroup);
        multiply_stage(product, &halves, shared_address(slot->stage));
        turn_signal(2 - warpgroup);
        // When the second warpgroup has its turn, both are done with the step before.
        refill(ring, panels, tile, 0, step + STAGES);
        subtract_product(sums, product);
    }
}

// `counters` has the next ticket, the work-groups that are done, and the counters of the panels.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void tensor(global float *a, uint n, global uint4 *records,
                                                                      global uint *counters) {
    // The swizzle of a stage repeats every 1024 bytes.
    local uint4 memory[(STAGES * sizeof(Record) + 1024) / 16];
    local float4 tile_memory[TILE * PITCH / 4];
    local ulong arrivals[2 * STAGES];
    local uint ticket;
    local float *lines = (local float *)tile_memory;
    const Panels panels = {(global Record *)records, counters + 2};
    const uint id = get_local_id(0), levels = (n + TILE - 1) / TILE;
    Ring ring = {(local Record *)(memory + -shared_address(memory) % 1024 / 16), shared_address(arrivals)};
    if (id == 0)
        start_ring(ring);
    // The first warpgroup has the first turn.
    if (id >= 128)
        turn_signal(1);

    while (true) {
        if (id == 0)
            ticket = atomic_inc(counters);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (ticket >= levels * levels)
            break;
        const Tile tile = tile_of(ticket, levels);
        ring.copied = ring.ready = 0;
        refill(&ring, panels, tile, 0, STAGES);
        start_loading(mover_of(a, n, tile, lines));
        float sums[SUMS_EACH] = {0.0f};
        update_tile(sums, &ring, panels, tile);
        finish_loading();
        barrier(CLK_LOCAL_MEM_FENCE);
        add_sums(lines, sums, 0, is_diagonal(tile));
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_diagonal(tile))
            factor_tile(sums, ring.slots, panels, tile, n, lines);
        else
            solve_tile(sums, &ring, panels, tile, lines);
        store_tile(mover_of(a, n, tile, lines));
        ring.before += steps_to_copy(tile);
    }

    // This takes the last signal, so that no barrier is left half way.
    if (id < 128)
        turn_wait(1);
    if (own_warp() == ANNOUNCING_WARP && is_last_to_arrive(counters + 1, get_num_groups(0)))
        for (uint i = id % 32; i < 2 + 2 * levels; i += 32)
            counters[i] = 0;
}
