// Copies a grid to one with longer or shorter rows. A longer row repeats its last cell.

kernel void copy_rows(int from_pitch, int to_pitch, global const float *restrict from, global float *restrict to) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x < to_pitch)
        to[y * to_pitch + x] = from[y * from_pitch + min(x, from_pitch - 1)];
}
