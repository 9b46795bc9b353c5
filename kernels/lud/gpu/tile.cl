// A work-group's tile of 128 x 128. The matrix's values are in local memory, a row for each row of L or column of U.
// What the tensor cores take from them is summed in registers, and is added there just before it is needed.

#include "lud/gpu/records.cl"

#define SUMS_EACH (TILE * TILE / GROUP)
#define PITCH (TILE + 4)

// A work-item's part in moving a tile between the matrix and local memory: a column, in every other row.
typedef struct {
    global float *matrix;
    local float *tile;
    uint matrix_step, tile_step, count;
} Mover;

INLINE Mover mover_of(global float *a, uint n, Tile tile, local float *lines) {
    const uint y = get_local_id(0) / TILE, x = get_local_id(0) % TILE;
    const bool is_lower = tile.side == LOWER;
    const uint row = (is_lower ? tile.panel : tile.level) * TILE + y,
               column = (is_lower ? tile.level : tile.panel) * TILE + x;
    return (Mover){a + place_of(LOWER, row, column, n), lines + place_of(tile.side, y, x, PITCH), 2 * n,
                   is_lower ? 2 * PITCH : 2, column < n ? min(n + 1 - row, (uint)TILE) / 2 : 0};
}

// The copies run during the products. Beyond the matrix there are zeros, and whatever comes of those stays there.
INLINE void start_loading(Mover m) {
#pragma unroll 8
    for (uint i = 0; i < TILE / 2; i++, m.matrix += m.matrix_step, m.tile += m.tile_step)
        __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(shared_address(m.tile)),
                         "l"((ulong)m.matrix), "r"(i < m.count ? 4 : 0)
                         : "memory");
}

INLINE void finish_loading(void) {
    __asm__ volatile("cp.async.wait_all;" ::: "memory");
}

INLINE void store_tile(Mover m) {
#pragma unroll 8
    for (uint i = 0; i < m.count; i++, m.matrix += m.matrix_step, m.tile += m.tile_step)
        *m.matrix = *m.tile;
}

// Waits for a product that has been started.
INLINE void subtract_product(float *sums, float *product) {
    products_wait();
#pragma unroll
    for (int i = 0; i < SUMS_EACH; i++) {
        pin(&product[i]);
        sums[i] -= product[i];
    }
}

// Adds the sums that a quarter's step needs to the tile. A work-item has two rows of two in every eight columns.
INLINE void add_sums(local float *lines, const float *sums, uint quarter, bool diagonal) {
    local float2 *own = (local float2 *)(lines + own_row() * PITCH) + get_local_id(0) % 4;
#pragma unroll
    for (uint part = 0; part < TILE_STEPS; part++) {
        if (min(part, diagonal ? own_warp() / 2 : part) != quarter)
            continue;
        float2 values[8];
#pragma unroll
        for (int i = 0; i < 8; i++)
            values[i] = own[i % 2 * PITCH / 2 + part * 16 + i / 2 * 4];
#pragma unroll
        for (int i = 0; i < 8; i++)
            own[i % 2 * PITCH / 2 + part * 16 + i / 2 * 4] =
                values[i] + (float2)(sums[16 * part + 2 * i], sums[16 * part + 2 * i + 1]);
    }
}

// The values of a quarter that this work-item takes to the tensor cores.
INLINE void read_plain(float4 *values, local const float *rows) {
#pragma unroll
    for (int i = 0; i < 4; i++)
        values[i] = *(local const float4 *)(rows + own_row() * PITCH + k_of(0, get_local_id(0) % 4) +
                                            (i % 2 * PITCH + k_of(i / 2 * 4, 0)));
}
