// GEMM with f32 accuracy on Hopper's tensor cores, which multiply only the 11 leading bits of a float (TF32).
//
// Each value is split into a head of 11 bits and a tail, and a b becomes tail head + head tail + head head. What that
// leaves out is below 2^-21 |a b|. Tensor cores truncate when they add, so each 32 of k are summed from zero, small
// products first, and then added to the running sums by ordinary, rounded additions.
//
// `split_b` first writes B's heads and tails as the tensor cores want them in shared memory, so that one bulk copy
// brings in a step: [tile of n][step of k][head, tail][TILE_N][32]. A goes from global memory straight to registers
// and is split there. The host makes B the smaller operand. A warpgroup owns 64 rows. The warpgroups take turns at the
// tensor cores, so that one splits and adds while another multiplies.
//
// TILE_N       the columns of C for a work-group
// WARPGROUPS   its rows, in 64s
// STAGES       the steps of B in shared memory
// BAND         the tiles down C that are started before the next column of tiles, which keeps B in the L2 cache

#include "sgemm/gemm.cl"
#include "sgemm/hopper.cl"

#define TILE_M (64 * WARPGROUPS)
#define STEP 32
#define TILE_BYTES (TILE_N * STEP * 4)
#define STAGE_BYTES (2 * TILE_BYTES)

// The head is rounded but never up to infinity; an infinity or a NaN lives on in the tail.
INLINE uint2 split(float value) {
    const float limit = 0x1.ffcp127f;
    const uint head = (as_uint(clamp(value, -limit, limit)) + 0x1000) & 0xffffe000;
    uint tail;
    __asm__ volatile("cvt.rn.tf32.f32 %0, %1;" : "=r"(tail) : "f"(value - as_float(head)));
    return (uint2)(head, tail);
}

// The order of k within a step is free as long as A and B agree. This one lets a work-item read A as float4: the
// tensor cores' position 4 chunk + lane holds this k.
INLINE uint k_at(uint chunk, uint lane) {
    return chunk / 4 * 16 + lane * 4 + chunk % 4;
}

// A work-group splits 32 columns of one step.
kernel __attribute__((reqd_work_group_size(256, 1, 1))) void split_b(GEMM_PARAMETERS, global uint4 *restrict halves) {
    const Operand x = {b + b_offset, ldb, n, k, B_ALONG_K, B_ALIGNED};
    local float block[32][STEP + 1];
    const uint steps = (k + STEP - 1) / STEP, blocks = get_num_groups(0) / steps;
    const uint step = x.along_k ? get_group_id(0) % steps : get_group_id(0) / blocks;
    const uint col0 = 32 * (x.along_k ? get_group_id(0) / steps : get_group_id(0) % blocks);
    const uint line = get_local_id(0) / 8, chunk = get_local_id(0) % 8;

    const float4 values = x.along_k ? quad_or_zero(x, col0 + line, step * STEP + 4 * chunk)
                                    : quad_or_zero(x, col0 + 4 * chunk, step * STEP + line);
#pragma unroll
    for (int i = 0; i < 4; i++)
        *(x.along_k ? &block[line][4 * chunk + i] : &block[4 * chunk + i][line]) = component(values, i);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint tile = (col0 + line) / TILE_N, col = (col0 + line) % TILE_N;
    if (tile * TILE_N < n) {
        const uint8 pairs = (uint8)(split(block[line][k_at(chunk, 0)]), split(block[line][k_at(chunk, 1)]),
                                    split(block[line][k_at(chunk, 2)]), split(block[line][k_at(chunk, 3)]));
        global uint4 *out = halves + ((ulong)tile * steps + step) * (STAGE_BYTES / 16) + col * 8 + (chunk ^ col % 8);
        out[0] = pairs.even;
        out[TILE_BYTES / 16] = pairs.odd;
    }
}

// A work-item has two rows. They are neighbours if that makes them neighbours in memory.
#define ROW_GAP (A_ALONG_K ? 8 : 1)

// Reads a work-item's part of one step of A: values[chunk] holds its two rows.
INLINE void read_a(float2 values[8], Operand x, uint row, uint k0, uint lane) {
#pragma unroll
    for (int chunk = 0; chunk < 8; chunk += 4) {
        const uint k = k0 + k_at(chunk, lane);
        if (x.along_k) {
            const float4 upper = quad_or_zero(x, row, k), lower = quad_or_zero(x, row + ROW_GAP, k);
#pragma unroll
            for (int i = 0; i < 4; i++)
                values[chunk + i] = (float2)(component(upper, i), component(lower, i));
        } else {
#pragma unroll
            for (int i = 0; i < 4; i++)
                if (x.aligned)
                    values[chunk + i] = row < x.extent && k + i < x.depth ? *(global const float2 *)address(x, row, k + i) : 0.0f;
                else
                    values[chunk + i] = (float2)(element_or_zero(x, row, k + i), element_or_zero(x, row + 1, k + i));
        }
    }
}

INLINE void store_pair(Gemm g, uint row, uint col, float2 sums) {
    if (!C_ALIGNED || C_TRANSPOSED) {
        store(g, row, col, sums.x);
        store(g, row, col + 1, sums.y);
    } else if (row < g.m && col < g.n) {
        global float2 *c = (global float2 *)c_address(g, row, col);
        *c = SCALED(g, sums, *c);
    }
}

// This work-group's tile, as (down, across).
INLINE uint2 own_tile(Gemm g) {
    const uint down = (g.m + TILE_M - 1) / TILE_M, across = (g.n + TILE_N - 1) / TILE_N;
    const uint first = (uint)get_group_id(0) / (BAND * across) * BAND, within = (uint)get_group_id(0) % (BAND * across);
    const uint height = min((uint)BAND, down - first);
    return (uint2)(first + within % height, within / height);
}

kernel __attribute__((reqd_work_group_size(128 * WARPGROUPS, 1, 1))) void tensor(GEMM_PARAMETERS,
                                                                                 global const uint4 *restrict halves) {
    const Gemm g = GEMM_OPERANDS;
    local ulong memory[(STAGES * (STAGE_BYTES + 8) + 1024) / 8];
    // The swizzle is a function of the address, and repeats every 1024 bytes.
    const uint stages = (shared_address(memory) + 1023) & ~1023u, arrivals = stages + STAGES * STAGE_BYTES;

    const uint id = get_local_id(0), warpgroup = id / 128, lane = id % 4;
    const uint2 tile = own_tile(g);
    const uint row = tile.x * TILE_M + id / 32 * 16 + id % 32 / 4 * (A_ALONG_K ? 1 : 2);
    const uint steps = (g.k + STEP - 1) / STEP;
    halves += ((ulong)tile.y * ((k + STEP - 1) / STEP) + get_group_id(2) * (k_slice / STEP)) * (STAGE_BYTES / 16);

    float2 a_values[8];
    read_a(a_values, g.a, row, 0, lane);
    if (id == 0) {
        for (uint stage = 0; stage < STAGES; stage++)
            arrival_init(arrivals + 8 * stage);
        for (uint step = 0; step < min(steps, (uint)STAGES); step++)
            copy_async(stages + step * STAGE_BYTES, halves + step * (STAGE_BYTES / 16), STAGE_BYTES, arrivals + 8 * step);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (warpgroup == WARPGROUPS - 1)
        turn_signal(1);

    float sums[TILE_N / 2] = {0.0f}, part[TILE_N / 2] = {0.0f};
    for (uint step = 0; step < steps; step++) {
        uint heads[16], tails[16];
#pragma unroll
        for (int i = 0; i < 16; i++) {
            const uint2 pair = split(i % 2 ? a_values[i / 2].y : a_values[i / 2].x);
            heads[i] = pair.x;
            tails[i] = pair.y;
        }
        read_a(a_values, g.a, row, (step + 1) * STEP, lane);

        const ulong b_heads = tile_descriptor(stages + step % STAGES * STAGE_BYTES), b_tails = b_heads + TILE_BYTES / 16;
        arrival_wait(arrivals + 8 * (step % STAGES), step / STAGES);
        turn_wait(1 + warpgroup);
        products_begin();
#pragma unroll
        for (int i = 0; i < 4; i++) {
            product(part, tails + 4 * i, b_heads + 2 * i, i > 0);
            product(part, heads + 4 * i, b_tails + 2 * i, true);
        }
#pragma unroll
        for (int i = 0; i < 4; i++)
            product(part, heads + 4 * i, b_heads + 2 * i, true);
        products_commit();
        if (warpgroup < WARPGROUPS - 1 || step + 1 < steps)
            turn_signal(1 + (warpgroup + 1) % WARPGROUPS);

        // When the last warpgroup has its turn, all have begun this step, so they are done with the one before.
        const uint ahead = step - 1 + STAGES;
        if (id == 128 * (WARPGROUPS - 1) && step > 0 && ahead < steps)
            copy_async(stages + ahead % STAGES * STAGE_BYTES, halves + (ulong)ahead * (STAGE_BYTES / 16), STAGE_BYTES,
                       arrivals + 8 * (ahead % STAGES));

        products_wait();
#pragma unroll
        for (int i = 0; i < TILE_N / 2; i++) {
            pin(&part[i]);
            sums[i] += part[i];
        }
    }

#pragma unroll
    for (int i = 0; i < TILE_N / 2; i += 2)
        store_pair(g, row + i / 2 % 2 * ROW_GAP, tile.y * TILE_N + i / 4 * 8 + 2 * lane, (float2)(sums[i], sums[i + 1]));
}
