// A matrix product on Hopper's warpgroup instructions, from heads and tails as in warp-products.cl.
//
// B is split beforehand and arrives in shared memory by bulk copies. A goes from global memory straight to registers.
// A warpgroup owns 64 rows. The two warpgroups take turns at the tensor cores, so that one splits and adds while the
// other multiplies. A work-group that has several tiles keeps its loads running from one into the next. In f16, a warp
// whose rows fail the proof of tensor-f16.cl does them again in TF32.
//
// The including file first defines `Gemm`; `Rows`, a work-item's place in A; ROW_GAP; READS_VECTORS; STAGES_SUMS; and
// C_TRANSPOSED, C_WIDTH and `store_runs`, as gemm.cl does. It then defines the functions declared here.

#include "sgemm/staged.cl"
#include "sgemm/tensor-ring.cl"
#include "sgemm/tensor-rows.cl"

#define STAGED_QUADS (8 * 16 * 40 / 4)

// This work-item's place in a step of A, for its rows from `row` on.
INLINE Rows own_rows(Gemm g, uint row, uint step);

// Reads its values of that step, in the order of `halves_of`, and moves on to the next.
INLINE void read_a(float4 *values, Rows *rows);

// The same for halves that a pre-pass has stored.
INLINE Halves read_stored(Stored stored, Rows *rows);

// B in plain floats, from the first column of a tile.
INLINE Operand plain_b(Gemm g, uint across);

// It may start to fetch whatever storing the tile will read.
INLINE void expect_tile(Gemm g, uint2 corner);

INLINE Rows rows_of(Gemm g, Span span) {
    return own_rows(g, span.down * TILE_M + own_row(), span.first);
}

// The steps of A, through all of this work-group's spans. One is always on its way from memory, in one form or the
// other.
typedef struct {
    float4 values[8];
    Halves halves;
    Rows rows;
    uint span, left;
} Feed;

INLINE void fetch(Feed *feed, Gemm g, Schedule schedule, Stored stored) {
    if (PERSISTENT && feed->left == 0) {
        const Span span = span_at(schedule, ++feed->span);
        feed->rows = rows_of(g, span);
        feed->left = span.steps;
    }
    if (feed->left == 0)
        return;
    feed->left--;
    if (PRESPLIT)
        feed->halves = read_stored(stored, &feed->rows);
    else
        read_a(feed->values, &feed->rows);
}

// The next step. Fetching the one after it before this is split hides more of its latency, but takes a copy of the
// values, which is worth it only for a few vectors that serve one chunk.
INLINE Halves take(Feed *feed, Gemm g, Schedule schedule, Stored stored) {
    const bool is_early = READS_VECTORS & (CHUNKS == 1);
    const Feed now = *feed;
    if (is_early)
        fetch(feed, g, schedule, stored);
    const Halves halves = PRESPLIT ? now.halves : halves_of(now.values);
    if (!is_early)
        fetch(feed, g, schedule, stored);
    return halves;
}

// A warp's rows of a span in TF32, from the plain operands. Its sums lie as those of a warpgroup do.
INLINE void multiply_again(float *sums, Gemm g, Span span) {
    Rows a = rows_of(g, span);
    Operand b =
        from(plain_b(g, span.across), get_local_id(0) % 32 / 4, span.first * STEP + k_of(0, get_local_id(0) % 4));
#pragma unroll
    for (int i = 0; i < TILE_WIDTH / 2; i++)
        sums[i] = 0.0f;
#pragma unroll 1
    for (uint step = 0; step < span.steps; step++) {
        float4 values[8];
        read_a(values, &a);
#pragma unroll 1
        for (int q = 0; q < STEP / 16; q++, b = from(b, 0, 16)) {
            const Quad upper = split_quad(values[0]), lower = split_quad(values[1]);
#pragma unroll
            for (int i = 0; i < 6; i++)
                values[i] = values[i + 2];
#pragma unroll
            for (int col = 0; col < TILE_WIDTH; col += 8) {
                float4 line;
                read_lines(&line, 1, b, col, 0);
                const Quad column = split_quad(line);
                add_block(sums + col / 2, &upper, &lower, &column, 1);
            }
        }
    }
}

// A work-item has its two rows of two in every eight columns.
INLINE void store_tile(Gemm g, Span span, const float *sums) {
    const uint2 corner = (uint2)(span.down * TILE_M + own_row(), span.across * TILE_WIDTH + get_local_id(0) % 4 * 2);
    const int width = (C_WIDTH > 1) & (!C_TRANSPOSED | (ROW_GAP == 1)) ? 2 : 1;
#pragma unroll
    for (int first = 0; first < TILE_WIDTH / 2; first += 32) {
        uint2 places[32];
        float values[32];
        const int count = TILE_WIDTH / 2 - first < 32 ? TILE_WIDTH / 2 - first : 32;
#pragma unroll
        for (int i = 0; i < count; i++) {
            const int block = (first + i) / 4, row = C_TRANSPOSED ? i % 2 : i / 2 % 2,
                      col = C_TRANSPOSED ? i / 2 % 2 : i % 2;
            places[i] = (uint2)(row * ROW_GAP, 8 * block + col);
            values[i] = sums[4 * block + 2 * row + col];
        }
        store_runs(g, corner, places, values, count, width);
    }
}

// The same through local memory, a warp's 16 rows by 32 columns at a time.
INLINE void store_tile_staged(Gemm g, Span span, const float *sums, local float4 *shared) {
    const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
#pragma unroll
    for (int first = 0; first < TILE_WIDTH; first += 32) {
        const Staged tile = {(local float *)(shared + warp * STAGED_QUADS / 8), 1, 16,
                             TILE_WIDTH - first < 32 ? 16 : 32, 40};
        meet_lanes();
#pragma unroll
        for (int i = 0; i < tile.length / 4; i++)
            stage_run(staged_at(tile, 0, own_row() % 16 + i % 2 * ROW_GAP, i / 2 * 8 + lane % 4 * 2),
                      sums + first / 2 + 2 * i, 2);
        meet_lanes();
        store_staged(g, (uint2)(span.down * TILE_M + 16 * warp, span.across * TILE_WIDTH + first), tile, lane, 32);
    }
}

// `shared` has STAGED_QUADS if STAGES_SUMS.
INLINE void multiply_tiles(Gemm g, Schedule schedule, Ring ring, Stored stored, local float4 *shared) {
    const uint warpgroup = get_local_id(0) / 128;
    const bool copies = get_local_id(0) == 128;
    Span span = span_at(schedule, 0);
    start_span(&ring, span);
    // This comes before any load, which its fence would wait for.
    if (copies)
        start_ring(&ring, schedule);
    Feed feed = {.rows = rows_of(g, span), .left = span.steps};
    fetch(&feed, g, schedule, stored);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (warpgroup == 1)
        turn_signal(1);

    float part[TILE_N / 2] = {0.0f};
    for (uint index = 0, done = 0; span.steps > 0; span = span_at(schedule, ++index)) {
        float sums[TILE_WIDTH / 2] = {0.0f}, margins[CHUNKS][2] = {{0.0f}};
        expect_tile(g, (uint2)(span.down * TILE_M, span.across * TILE_WIDTH));
#pragma unroll 1
        for (uint left = span.steps; left > 0; left--) {
            const Halves halves = take(&feed, g, schedule, stored);
#pragma unroll
            for (int chunk = 0; chunk < CHUNKS; chunk++, done++) {
                arrival_wait(arrival_of(ring, done), done / STAGES);
                const float2 note = F16 ? read_shared(stage_of(ring, done) + 2 * HALF_BYTES) : 0.0f;
                turn_wait(1 + warpgroup);
                multiply_stage(part, &halves, stage_of(ring, done));
                turn_signal(2 - warpgroup);
                // When the second warpgroup has its turn, both have begun this stage, and are done with the one before.
                if (copies && done > 0)
                    refill(&ring, schedule);
                float unscales[2];
#pragma unroll
                for (int row = 0; row < 2; row++) {
                    unscales[row] = F16 ? halves.notes[row].unscale * note.x : 1.0f;
                    margins[chunk][row] += unscales[row] * (halves.notes[row].weight + note.y / 4);
                }
                products_wait();
#pragma unroll
                for (int i = 0; i < TILE_N / 2; i++) {
                    pin(&part[i]);
                    sums[chunk * TILE_N / 2 + i] += part[i] * unscales[i / 2 % 2];
                }
            }
        }
        bool proved = true;
#pragma unroll
        for (int i = 0; i < 2 * CHUNKS * F16; i++)
            proved &= is_proved(margins[i / 2][i % 2]);
        if (F16 && in_any_lane(!proved))
            multiply_again(sums, g, span);
        if (!complete_tile(schedule, span, sums))
            continue;
        if (STAGES_SUMS)
            store_tile_staged(g, span, sums, shared);
        else
            store_tile(g, span, sums);
    }
    // This takes the last signal, so that no barrier is left half way.
    if (warpgroup == 0)
        turn_wait(1);
}
