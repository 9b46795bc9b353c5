// The kernels that find a device's peaks. Each leaves an output that the host can work out exactly.
//
// Floats, Doubles, Words  the device's vector types
// GROUP                   the work-items of a group
// CHAINS, STEPS           the independent sums of a work-item, enough to hide the latency of one, and their length

// `one` is 1, which the compiler cannot know. Lanes start from values of their own, so that it cannot merge them.
#define CHAINS_OF(Vector)                                                                                              \
    Vector chains[CHAINS], total = 0;                                                                                  \
    _Pragma("unroll") for (int chain = 0; chain < CHAINS; chain++) chains[chain] = starts[chain] + get_local_id(0);    \
    _Pragma("unroll 32") for (int step = 0; step < STEPS; step++) {                                                    \
        _Pragma("unroll") for (int chain = 0; chain < CHAINS; chain++) chains[chain] = chains[chain] * one + one;      \
    }                                                                                                                  \
    _Pragma("unroll") for (int chain = 0; chain < CHAINS; chain++) total += chains[chain];                             \
    totals[get_global_id(0)] = total

kernel void f32_chains(global const Floats *starts, global Floats *totals, float one) {
    CHAINS_OF(Floats);
}

#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void f64_chains(global const Doubles *starts, global Doubles *totals, double one) {
    CHAINS_OF(Doubles);
}
#endif

// Gives each word a value that no device can compress. `scrambled` in memory.rs is the same function.
kernel void scramble(global uint *words, uint chunk) {
    for (uint index = get_local_id(0); index < chunk; index += GROUP) {
        const uint at = get_group_id(0) * chunk + index, mixed = at * 0x9e3779b1u;
        words[at] = (mixed ^ mixed >> 15) * 0x85ebca6bu;
    }
}

// Groups take the `chunks` chunks from vector `first` on in turn, and read theirs `passes` times. Each pass starts
// `zero` further on, so that the compiler cannot fold them into one.
kernel void add_up(global const Words *words, global uint *totals, uint first, uint chunk, uint chunks, uint passes,
                   uint zero) {
    global const Words *own = words + first + get_group_id(0) % chunks * (size_t)chunk;
    local uint group_total;
    if (get_local_id(0) == 0)
        group_total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    Words sums = 0;
    for (uint pass = 0; pass < passes; pass++, own += zero) {
#pragma unroll 8
        for (uint index = get_local_id(0); index < chunk; index += GROUP)
            sums += own[index];
    }
    const uint *lanes = (const uint *)&sums;
    uint total = 0;
    for (int lane = 0; lane < vec_step(Words); lane++)
        total += lanes[lane];
    atomic_add(&group_total, total);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        totals[get_group_id(0)] = group_total;
}

// Copies a chunk for each group from the start of `words` to vector `to`.
kernel void copy(global Words *words, uint to, uint chunk) {
    global Words *own = words + get_group_id(0) * (size_t)chunk;
    for (uint index = get_local_id(0); index < chunk; index += GROUP)
        own[to + index] = own[index];
}

// NVIDIA's compiler fails on a kernel without arguments when it is asked to describe them.
kernel void nothing(uint unused) {
}
