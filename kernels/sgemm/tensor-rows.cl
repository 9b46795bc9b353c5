// A work-item's step of A as heads and tails: split as it is read, or by a pre-pass that stores them.
//
// PRESPLIT   1 if there is such a pre-pass, which pays where each value is used by many tiles or taps. It needs F16

#include "sgemm/tensor-f16.cl"
#include "sgemm/tensor-steps.cl"

// Words of its two rows alternate. Each weight is this lane's quarter.
typedef struct {
    uint heads[16], tails[16];
    Note notes[2];
} Halves;

// `values` has four terms of the first row, then those of the second, and so on.
INLINE Halves halves_of(const float4 *values) {
    Halves halves;
#pragma unroll
    for (int row = 0; row < 2; row++) {
        float2 scales = 1.0f;
        if (F16) {
            const float4 high = fmax(fmax(fabs(values[row]), fabs(values[row + 2])),
                                     fmax(fabs(values[row + 4]), fabs(values[row + 6])));
            float largest = fmax(fmax(high.x, high.y), fmax(high.z, high.w));
            largest = fmax(largest, from_lane(largest, 1));
            scales = scales_for(fmax(largest, from_lane(largest, 2)));
        }
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const float4 four = values[i / (F16 ? 2 : 4) * 2 + row];
            const uint2 words =
                F16 ? split_f16(i % 2 ? four.hi : four.lo, scales.x) : split_tf32(component(four, i % 4));
            halves.heads[2 * i + row] = words.x;
            halves.tails[2 * i + row] = words.y;
        }
        halves.notes[row] = (Note){scales.y, F16 ? weight_of(halves.heads + row, 8, 2) : 0.0f};
    }
    return halves;
}

// Starts the three products of one stage.
INLINE void multiply_stage(float *part, const Halves *a, uint stage) {
    const ulong b_heads = tile_descriptor(stage), b_tails = b_heads + HALF_BYTES / 16;
    products_begin();
#pragma unroll
    for (int i = 0; i < 4; i++) {
        product(F16, part, a->tails + 4 * i, b_heads + 2 * i, i > 0);
        product(F16, part, a->heads + 4 * i, b_tails + 2 * i, true);
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        product(F16, part, a->heads + 4 * i, b_heads + 2 * i, true);
    products_commit();
}

// Halves in memory, for whole tiles of rows: [step][quarter of the step][row][lane], and the notes as [step][row].
typedef struct {
    global uint4 *words;
    global float2 *notes;
    uint rows;
} Stored;

INLINE Stored stored_in(global uint4 *memory, uint rows, uint steps) {
    return (Stored){memory, (global float2 *)(memory + (ulong)16 * rows * steps), rows};
}

INLINE global uint4 *stored_words(Stored stored, uint step, uint row) {
    return stored.words + ((ulong)step * stored.rows * 4 + row) * 4 + get_local_id(0) % 4;
}

// The pre-pass, for this work-item's rows from `first` on.
INLINE void store_halves(Stored stored, uint step, uint first, const float4 *values) {
    const Halves halves = halves_of(values);
#pragma unroll
    for (int row = 0; row < 2; row++) {
        const uint *heads = halves.heads + row, *tails = halves.tails + row;
#pragma unroll
        for (int q = 0; q < 4; q++)
            stored_words(stored, step, first + row * ROW_GAP)[(ulong)stored.rows * 4 * q] =
                (uint4)(heads[4 * q], heads[4 * q + 2], tails[4 * q], tails[4 * q + 2]);
        float weight = halves.notes[row].weight;
        weight += from_lane(weight, 1);
        weight += from_lane(weight, 2);
        if (get_local_id(0) % 4 == 0)
            stored.notes[(ulong)step * stored.rows + first + row * ROW_GAP] =
                (float2)(halves.notes[row].unscale, weight / 4);
    }
}

INLINE Halves load_halves(Stored stored, uint step, uint2 rows) {
    Halves halves;
#pragma unroll
    for (int row = 0; row < 2; row++) {
#pragma unroll
        for (int q = 0; q < 4; q++) {
            const uint4 words = stored_words(stored, step, row ? rows.y : rows.x)[(ulong)stored.rows * 4 * q];
            halves.heads[4 * q + row] = words.x;
            halves.heads[4 * q + row + 2] = words.y;
            halves.tails[4 * q + row] = words.z;
            halves.tails[4 * q + row + 2] = words.w;
        }
        const float2 note = stored.notes[(ulong)step * stored.rows + (row ? rows.y : rows.x)];
        halves.notes[row] = (Note){note.x, note.y};
    }
    return halves;
}
