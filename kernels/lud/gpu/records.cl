// How finished parts of L and U travel between work-groups.
//
// A panel is 128 rows of L or 128 columns of U, up to the end of its diagonal tile. Each step of 32 along it has a
// record, with the values in both forms that sgemm's tensor kernel multiplies:
//
//   [ stage: heads and tails, as in sgemm/tensor-steps.cl | plain: floats, as the work-items hold them ]
//
// Within the diagonal tile, the plain part holds the step's triangle instead. A counter for each panel says how many of
// its records are written. One warp watches the counters, and keeps a ring of records in local memory full.

#define F16 0
#define TILE_N 128
#define CHUNKS 1
#define ROW_GAP 1
#include "lud/gpu/lines.cl"
#include "sgemm/tensor-rows.cl"

#define TILE 128
#define TILE_STEPS (TILE / DEPTH)
#define GROUP 256
#define STAGES 3
#define COPYING_WARP 4
#define ANNOUNCING_WARP 5

typedef struct {
    uint4 stage[STAGE_BYTES / 16];
    union {
        float4 plain[TILE * DEPTH / 4];
        Line triangle[DEPTH];
    };
} Record;

// The tile of a side's `panel` that is solved with diagonal tile number `level`. That one counts as a tile of L.
typedef struct {
    uint side, panel, level;
} Tile;

typedef struct {
    global Record *records;
    global uint *written;
} Panels;

// By way of one lane, so that the compiler knows that the warp agrees. It otherwise waits for each product in turn.
INLINE uint own_warp(void) {
    return as_uint(of_lane(as_float((uint)get_local_id(0) / 32), 0));
}

INLINE bool is_diagonal(Tile tile) {
    return tile.panel == tile.level;
}

INLINE global Record *record_of(Panels panels, uint side, uint panel, uint step) {
    return panels.records + ((panel + side) * (panel + 1) * TILE_STEPS + step);
}

INLINE global uint *counter_of(Panels panels, uint side, uint panel) {
    return panels.written + 2 * panel + side;
}

// Tells that a panel has `steps` records, after a barrier that follows their writing.
INLINE void announce(Panels panels, uint side, uint panel, uint steps) {
    __asm__ volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"((ulong)counter_of(panels, side, panel)), "r"(steps)
                     : "memory");
}

// How many of a tile's steps can be copied. Odd lanes ask about its own panel, and even lanes about the opposite one.
INLINE uint steps_ready(Panels panels, Tile tile) {
    const bool is_own = get_local_id(0) % 2;
    global uint *counter = counter_of(panels, tile.side ^ !is_own, is_own ? tile.panel : tile.level);
    uint steps;
    __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(steps) : "l"((ulong)counter) : "memory");
    steps = is_own && steps >= tile.level * TILE_STEPS ? UINT_MAX : steps;
    __asm__ volatile("redux.sync.min.u32 %0, %0, 0xffffffff;" : "+r"(steps)::"memory");
    meet_lanes();
    __asm__ volatile("fence.proxy.async.global;" ::: "memory");
    return steps;
}

typedef struct {
    local Record *slots;
    uint arrivals;      // a barrier for each part of each slot
    uint before;        // the steps of earlier tiles
    uint copied, ready; // steps of this tile
} Ring;

enum { PLAIN, STAGE };

INLINE local Record *slot_of(Ring ring, uint step) {
    return ring.slots + (ring.before + step) % STAGES;
}

INLINE uint arrival_of(Ring ring, uint step, uint part) {
    return ring.arrivals + (ring.before + step) % STAGES * 16 + part * 8;
}

INLINE void await_part(Ring ring, uint step, uint part) {
    arrival_wait(arrival_of(ring, step, part), (ring.before + step) / STAGES);
}

INLINE void start_ring(Ring ring) {
#pragma unroll
    for (uint i = 0; i < 2 * STAGES; i++)
        arrival_init(ring.arrivals + 8 * i);
    publish_arrivals();
}

// A diagonal tile makes its last records itself.
INLINE uint steps_to_copy(Tile tile) {
    return (tile.level + !is_diagonal(tile)) * TILE_STEPS;
}

// The own panel's plain floats, or else a triangle; and the opposite panel's stage.
INLINE void copy_step(Ring ring, Panels panels, Tile tile, uint step) {
    global const Record *opposite = record_of(panels, !tile.side, tile.level, step);
    const bool is_solve = step >= tile.level * TILE_STEPS;
    global const Record *own = is_solve ? opposite : record_of(panels, tile.side, tile.panel, step);
    local Record *slot = slot_of(ring, step);
    copy_async(shared_address(slot->plain), own->plain, is_solve ? sizeof own->triangle : sizeof own->plain,
               arrival_of(ring, step, PLAIN));
    copy_async(shared_address(slot->stage), opposite->stage, STAGE_BYTES, arrival_of(ring, step, STAGE));
}

// The copying warp starts on what is ready of the steps before `room`. It waits for those before `needed`.
INLINE void refill(Ring *ring, Panels panels, Tile tile, uint needed, uint room) {
    if (own_warp() != COPYING_WARP)
        return;
    room = min(room, steps_to_copy(tile));
#pragma unroll 1
    do {
        if (ring->ready < room)
            ring->ready = steps_ready(panels, tile);
#pragma unroll 1
        for (; ring->copied < min(room, ring->ready); ring->copied++)
            if (get_local_id(0) % 32 == 0)
                copy_step(*ring, panels, tile, ring->copied);
        meet_lanes();
    } while (ring->copied < needed);
}
