// Fresh halos from the neighbouring work-groups, within a launch. All groups must be running at once.
//
// Each seam between two tiles has a box for each column within `halo` of it. The tile that owns the column writes it,
// and the other waits for it. A box holds a cost with the number of exchanges that are left, in one 64-bit word, so no
// fence is needed. Two sets of boxes take turns: a tile cannot be two exchanges ahead of one that it waits for.
// The mail is zeros before and after. `inner` is at least two halos, so no column is near two seams.

#include "common/inline.cl"

// `offset` is that of the work-item's four columns from the tile's first inner one.
INLINE int4 exchange(int4 cost, global uint *mail, uint exchanges_left, int offset, int inner, int halo, int columns) {
    const int tile = get_group_id(0), tiles = get_num_groups(0);
    const int is_right = offset >= halo, seam = tile + is_right, from_seam = offset - is_right * inner;
    if (seam == 0 || seam == tiles || from_seam < -halo || from_seam >= halo || tile * inner + offset >= columns)
        return cost;

    volatile global ulong *boxes = (volatile global ulong *)mail + (2 * seam + exchanges_left % 2) * 2 * halo;
    boxes += (halo + from_seam) / 4;
    const int apart = halo / 2;
    const bool is_owner = offset >= 0 && offset < inner;
    ulong words[4] = {upsample(exchanges_left, as_uint(cost.x)), upsample(exchanges_left, as_uint(cost.y)),
                      upsample(exchanges_left, as_uint(cost.z)), upsample(exchanges_left, as_uint(cost.w))};
    for (int i = 0; i < 4; i++)
        if (is_owner)
            boxes[i * apart] = words[i];
    for (bool is_missing = !is_owner; is_missing;) {
        is_missing = false;
        for (int i = 0; i < 4; i++) {
            words[i] = boxes[i * apart];
            is_missing |= words[i] >> 32 != exchanges_left;
        }
    }
    for (int i = 0; i < 4; i++)
        if (!is_owner && exchanges_left <= 2)
            boxes[i * apart] = 0;
    return as_int4((uint4)((uint)words[0], (uint)words[1], (uint)words[2], (uint)words[3]));
}
