// The ring of stages of B in shared memory, which one work-item keeps full by bulk copies.
//
// STAGES   how many it holds

#include "sgemm/tensor-spans.cl"

// The swizzle is a function of the address, and repeats every 1024 bytes.
#define STAGE_PITCH ((STAGE_BYTES + 1023) / 1024 * 1024)
#define RING_WORDS ((STAGES * (STAGE_PITCH + 8) + 1024) / 8)

typedef struct {
    uint stages;
    global const uint4 *halves;
    uint tile_steps; // in `halves`, which has all slices of k
    // How far through this work-group's spans the copies have come.
    uint copied, span, left;
    global const uint4 *next;
} Ring;

// A ring in RING_WORDS of local memory.
INLINE Ring ring_in(local const ulong *memory, global const uint4 *halves, uint tile_steps) {
    return (Ring){(shared_address(memory) + 1023) & ~1023u, halves, tile_steps};
}

// Where copy number `count` lands, and the barrier that tells of it.
INLINE uint stage_of(Ring ring, uint count) {
    return ring.stages + count % STAGES * STAGE_PITCH;
}

INLINE uint arrival_of(Ring ring, uint count) {
    return ring.stages + STAGES * STAGE_PITCH + count % STAGES * 8;
}

// Points the copies at a span.
INLINE void start_span(Ring *ring, Span span) {
    ring->left = span.steps * CHUNKS;
    ring->next = ring->halves + ((ulong)span.across * ring->tile_steps + span.first) * (CHUNKS * STAGE_BYTES / 16);
}

// Starts the copy of the next stage, if there is one.
INLINE void refill(Ring *ring, Schedule schedule) {
    if (ring->left == 0)
        return;
    copy_async(stage_of(*ring, ring->copied), ring->next, STAGE_BYTES, arrival_of(*ring, ring->copied));
    ring->copied++;
    ring->next += STAGE_BYTES / 16;
    ring->left--;
    if (PERSISTENT && ring->left == 0)
        start_span(ring, span_at(schedule, ++ring->span));
}

// Sets the barriers up, and starts the first copies.
INLINE void start_ring(Ring *ring, Schedule schedule) {
#pragma unroll
    for (uint stage = 0; stage < STAGES; stage++)
        arrival_init(arrival_of(*ring, stage));
    publish_arrivals();
    for (uint stage = 0; stage < STAGES; stage++)
        refill(ring, schedule);
}
