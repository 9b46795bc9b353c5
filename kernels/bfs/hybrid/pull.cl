// Bottom-up steps. An unvisited node has the next level if an edge comes to it from any visited one.
//
// A group takes a tile of nodes. Each first tries its lead, which settles many of them without a look at their edges.
// The rest are listed, and go through their origins in passes. The fewer are left, the more work-items each has, so a
// hub is searched by the whole group.
//
// A step reads one bitmap of visited nodes and writes another. Both have whole words.

#include "bfs/bitmap.cl"
#include "bfs/hybrid/plan.cl"

// The most nodes of a tile.
#define TILE (4 * ROOM)

typedef struct {
    // The nodes that are still looking, counted from the tile's first.
    ushort lookers[2][TILE];
    uint visited[TILE / 32], counts[2], found, unexplored;
} Tile;

INLINE void read_eight(uint values[8], global const uint *from) {
    const uint4 low = ((global const uint4 *)from)[0], high = ((global const uint4 *)from)[1];
    values[0] = low.x, values[1] = low.y, values[2] = low.z, values[3] = low.w;
    values[4] = high.x, values[5] = high.y, values[6] = high.z, values[7] = high.w;
}

// Marks the nodes up to the frontier's level, and forgets any deeper ones.
INLINE void mark(Graph graph, Plan plan, global uchar *visited) {
    for (uint first = 8 * get_global_id(0); first < 32 * words_for(graph.nodes); first += 8 * get_global_size(0)) {
        uint levels[8], bits = 0;
        if (first + 8 <= graph.nodes) {
            read_eight(levels, graph.levels + first);
        } else {
#pragma unroll
            for (uint i = 0; i < 8; i++)
                levels[i] = first + i < graph.nodes ? graph.levels[first + i] : UNSEEN;
        }
#pragma unroll
        for (uint i = 0; i < 8; i++) {
            bits |= (levels[i] <= plan.level) << i;
            if (levels[i] > plan.level && levels[i] != UNSEEN)
                graph.levels[first + i] = UNSEEN;
        }
        visited[first / 8] = bits;
    }
}

// Tries the leads of eight nodes from `offset` in the tile. Returns how many edges are left unexplored.
INLINE uint try_leads(Graph graph, uint level, global const uint *visited, uint tile, uint offset, local Tile *own) {
    const uint first = tile + offset, old = visited[first / 32] >> first % 32 & 0xff;
    uint found = 0, looks_on = 0, has_lead = 0;
    if (old != 0xff) {
        uint leads[8];
        read_eight(leads, graph.leads + first);
#pragma unroll
        for (uint i = 0; i < 8; i++) {
            found |= (old >> i & 1 || leads[i] == first + i ? 0 : bit_of(visited, leads[i] & ~HAS_MORE)) << i;
            looks_on |= (leads[i] >> 31) << i, has_lead |= (leads[i] != first + i) << i;
        }
        looks_on &= ~(old | found);
        uint slot = looks_on ? atomic_add(own->counts, popcount(looks_on)) : 0;
#pragma unroll
        for (uint i = 0; i < 8; i++) {
            if (found >> i & 1)
                graph.levels[first + i] = level;
            if (looks_on >> i & 1)
                own->lookers[0][slot++] = offset + i;
        }
    }
    ((local uchar *)own->visited)[offset / 8] = old | found;
    return popcount(has_lead & ~(old | found | looks_on));
}

// Whether any of the origins from `edge` to `end`, at this stride, is visited.
INLINE bool has_visited_origin(Graph graph, global const uint *visited, uint edge, uint end, uint stride) {
    uint any = 0;
#pragma unroll 1
    for (; edge < end && !any; edge += PROBES * stride) {
        uint origins[PROBES];
#pragma unroll
        for (uint i = 0; i < PROBES; i++)
            origins[i] = edge + i * stride < end ? graph.origins[edge + i * stride] : UNSEEN;
#pragma unroll
        for (uint i = 0; i < PROBES; i++)
            any |= origins[i] != UNSEEN ? bit_of(visited, origins[i]) : 0;
    }
    return any;
}

// Takes a tile's listed nodes through their origins. Returns how many edges are left unexplored.
INLINE uint try_origins(Graph graph, uint level, global const uint *visited, uint tile, local Tile *own) {
    const uint id = get_local_id(0);
    uint unexplored = 0;
    for (uint side = 0, done = 0, count = own->counts[0]; count; side = !side) {
        const uint team_bits = team_bits_for(count), team = 1 << team_bits, lane = id & (team - 1);
        const uint reach = max(2 * PROBES * team, done / 2);
        for (uint slot = id >> team_bits; slot < count; slot += GROUP >> team_bits) {
            const uint offset = own->lookers[side][slot], bit = 1 << offset % 32;
            const uint first = graph.in_starts[tile + offset], end = graph.in_starts[tile + offset + 1];
            local uint *word = own->visited + offset / 32;
            // A team's first work-item cannot know what the others find, so it lists the node again.
            if (done && atomic_or(word, 0) & bit)
                continue;
            const uint edge = first + min(done, end - first), stop = edge + min(reach, end - edge);
            if (has_visited_origin(graph, visited, edge + lane, stop, team)) {
                if (!(atomic_or(word, bit) & bit))
                    graph.levels[tile + offset] = level;
            } else if (lane == 0 && (stop < end || (team > 1 && edge < end))) {
                own->lookers[!side][atomic_inc(own->counts + !side)] = offset;
            } else if (lane == 0) {
                unexplored += end - first;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        done += reach, count = own->counts[!side];
        if (id == 0)
            own->counts[side] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return unexplored;
}

INLINE void pull(Graph graph, Plan plan, global const uint *visited, global uint *next_visited, global Tally *tally,
                 local Tile *own) {
    const uint id = get_local_id(0), groups = get_num_groups(0), words = words_for(graph.nodes);
    const uint turns = (words - 1) / (groups * (TILE / 32)) + 1, tile_words = (words - 1) / (groups * turns) + 1;
    uint found = 0, unexplored = 0;
    if (id == 0)
        own->counts[0] = own->counts[1] = own->found = own->unexplored = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint first = get_group_id(0) * tile_words; first < words; first += groups * tile_words) {
        const uint count = min(tile_words, words - first);
        for (uint offset = 8 * id; offset < 32 * count; offset += 8 * GROUP)
            unexplored += try_leads(graph, plan.level + 1, visited, 32 * first, offset, own);
        barrier(CLK_LOCAL_MEM_FENCE);
        unexplored += try_origins(graph, plan.level + 1, visited, 32 * first, own);
        for (uint word = id; word < count; word += GROUP) {
            found += popcount(own->visited[word] ^ visited[first + word]);
            next_visited[first + word] = own->visited[word];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (found)
        atomic_add(&own->found, found);
    if (unexplored)
        atomic_add(&own->unexplored, unexplored);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 0)
        atomic_add(&tally->pull.found, own->found), atomic_add(&tally->pull.unexplored, own->unexplored);
}
