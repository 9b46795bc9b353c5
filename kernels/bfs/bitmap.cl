// Bitmaps of nodes, in whole words, and the leads that a bottom-up level tries first.

#include "common/inline.cl"

// A node's lead is the origin of its edges that is likeliest to be visited early, or else the node itself. This bit of
// it says that the node has other origins too.
#define HAS_MORE 0x80000000u

INLINE uint words_for(uint nodes) {
    return (nodes + 31) / 32;
}

INLINE uint bit_of(global const uint *bitmap, uint node) {
    return bitmap[node / 32] >> node % 32 & 1;
}
