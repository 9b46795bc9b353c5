// Finishing the rows that were cut. Each piece but the last of such a row has `parts` groups, which each leave a carry.
//
// Without WAIT, `add_carries` adds them to y in a launch of its own. With it, the group that has the row's end waits
// for them. That needs a device that starts groups in order, and lets each run on.
//
// WAIT   1 or 0

#include "spmv-csr/cut.cl"
#include "spmv-csr/number.cl"

#define CARRIES CARRIED carries

#if WAIT
#include "spmv-csr/mail.cl"

#define CARRIED global uint *
#define take_carries receive
// The work-items that wait. No group has fewer.
#define WAITING 16

INLINE void leave_carry(CARRIES, uint group, Number carry) {
    send(carries, group, carry);
}

// Waits for the carries of the `earlier` groups before this one. A group must leave its own first, or those of a row
// would wait in a chain.
INLINE void await_carries(CARRIES, uint earlier, local Number *received) {
    const uint id = get_local_id(0);
    if (id < WAITING && earlier)
        received[id] = receive(carries, get_group_id(0) - earlier + id, WAITING, turns(earlier, id, WAITING));
}

// After a barrier, adds them to `sum`, which only the first work-item may then read.
INLINE void add_received(uint earlier, local const Number *received, local Number *sum) {
    if (get_local_id(0) == 0 && earlier) {
        Number sums[4] = {*sum, 0, 0, 0};
#pragma unroll
        for (uint other = 0; other < WAITING; other++)
            sums[other % 4] += received[other];
        *sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
}
#else
#define CARRIED global Number *
#define WAITING 1
#define leave_carry(carries, group, carry) (carries[group] = (carry))
#define await_carries(carries, earlier, received) (void)(received)
#define add_received(earlier, received, sum)

// The carries that are asked for at once.
#define AT_ONCE 12

// The sum of `count` carries that are `stride` apart.
INLINE Number take_carries(CARRIES, uint first, uint stride, int count) {
    Number sum = 0;
#pragma unroll 1
    for (carries += first; count > 0; count -= AT_ONCE, carries += AT_ONCE * stride) {
#pragma unroll
        for (int carry = 0; carry < AT_ONCE; carry++)
            sum += carry < count ? carries[carry * stride] : 0;
    }
    return sum;
}

kernel void add_carries(uint pieces, uint parts, CUTS, CARRIES, global Number *restrict y) {
    const uint piece = min((uint)get_global_id(0), pieces - 1);
    const Cut cut = cuts[piece];
    if ((get_global_id(0) >= pieces) | !cut.earlier | (cuts[piece + 1].row == cut.row))
        return;
    const Number own = y[cut.row];
    y[cut.row] = own + take_carries(carries, (piece - cut.earlier) * parts, 1, cut.earlier * parts);
}
#endif
