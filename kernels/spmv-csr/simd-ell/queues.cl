// Deals out shares of work so that a core gets the same ones in every launch, and finds them still in its own cache. A
// driver gives a work-item to whichever thread is free, which on PoCL is another one half of the time.
//
// There is a work-item for each core, and a queue of shares. It takes its core's from the front, and then the others'
// from the back. A queue is one word, which counts both in 16 bits each. One more counts the work-items that are done.

#include "common/lanes.cl"

// Words between queues, so that each has a pair of cache lines to itself.
#define QUEUE_GAP 32

typedef struct {
    global uint *queues;
    // The shares in each queue, this core's queue, and the queues that were found empty.
    uint each, own, emptied;
} Dealer;

// Any answer would be right. Linux keeps a core's number where this instruction reads it.
INLINE uint own_queue(void) {
    uint core = get_global_id(0);
#if NATIVE && defined(__AVX2__)
    __builtin_ia32_rdtscp(&core);
#endif
    return (core & 0xfff) % get_global_size(0);
}

// Whether any share is left. If not, and this work-item is the last to find that, the queues are left zero.
INLINE bool take_share(Dealer *dealer, uint *share) {
    const uint cores = get_global_size(0), each = dealer->each;
    for (; dealer->emptied < cores; dealer->emptied++) {
        const uint queue = (dealer->own + dealer->emptied) % cores;
        const uint taken = atomic_add(dealer->queues + queue * QUEUE_GAP, dealer->emptied ? 1 << 16 : 1);
        const uint front = taken & 0xffff, back = taken >> 16;
        if (front + back < each) {
            *share = queue * each + (dealer->emptied ? each - 1 - back : front);
            return true;
        }
    }
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(dealer->queues + cores * QUEUE_GAP) == cores - 1)
        for (uint queue = 0; queue <= cores; queue++)
            atomic_xchg(dealer->queues + queue * QUEUE_GAP, 0);
    return false;
}
