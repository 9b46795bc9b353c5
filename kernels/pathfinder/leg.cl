// What all of pathfinder's kernels share. A launch takes the costs of the row above `first_row` down to the row above
// `end_row`. Each work-group writes the `inner` columns of one tile, and starts with a `halo` on either side, of which
// one more column is wrong after each row:
//
//   first_row   | halo |      inner      | halo |
//                 \    |                 |    /
//                   \  |                 |  /
//   end_row            |     written     |

#include "common/inline.cl"

// The parameters. A kernel that loads early leaves `qualifier` empty, since `restrict` lets NVIDIA's compiler put loads
// off until after the barriers.
#define LEG(qualifier)                                                                                                 \
    int columns, int first_row, int end_row, int inner, int halo, global const int *qualifier weights,                 \
        global const int *qualifier from, global int *qualifier to

// A cell's cost. No true cost overflows, but the wrong ones in a halo may, so the sum wraps.
INLINE int cost_of(int weight, int cheapest_above) {
    return as_int(as_uint(weight) + as_uint(cheapest_above));
}
