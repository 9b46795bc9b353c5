// The first phase of `pipeline`: the edges of the boxes in a strip of 32 ROWS rows.
//
// One warp computes. A lane goes along ROWS rows, four columns a step, and is a step behind the lane above it, whose
// last row it gets by shuffles. The last lane posts its last row to the next strip.
//
//     lane 0    . . . . . . . #
//     lane 1    . . . . . . #        # is the block of ROWS x 4 cells that a lane has in registers
//     lane 31   . . . . . #
//     mail      = = = = =            0 until it is written, and again once it is read
//     lane 0    . . #
//
// This chain is the time of the whole launch, so a round of eight steps has no branch and reads only local memory.
// Three more warps, the couriers, take turns to bring a round's letters and mail there, and to tell how far the strip
// has come.

#include "nw/edges.cl"
#include "nw/warp.cl"

#define STEPS 8
#define COURIERS 3
#define STRIP (WARP * ROWS)
// The quads of columns that are kept: those between the first lane and the last, and those brought ahead.
#define RING 128
// The rounds between two reports of progress.
#define REPORT 8

// What a letter gains with each of a lane's own takes WORDS words. They lie in PIECES vectors, each with its like of
// all lanes.
#define WORDS (NARROW ? ROWS / 4 : ROWS)
#define PIECES ((WORDS + 3) / 4)
#if WORDS == 1
typedef uint Piece;
#define PIECE(w) (w)[0]
#define WORD(piece, i) (piece)
#elif WORDS == 2
typedef uint2 Piece;
#define PIECE(w) (uint2)((w)[0], (w)[1])
#define WORD(piece, i) ((i) ? (piece).y : (piece).x)
#else
typedef uint4 Piece;
#define PIECE(w) (uint4)((w)[0], (w)[1], (w)[2], (w)[3])
#define WORD(piece, i) ((i) == 0 ? (piece).x : (i) == 1 ? (piece).y : (i) == 2 ? (piece).z : (piece).w)
#endif

typedef struct {
    // The row above the strip.
    int4 received[RING];
    // For each letter and lane, the gains of that letter with the lane's own.
    Piece profile[(LETTERS + 1) * PIECES * WARP];
    // Quads of letters, each as its place in the profile. The ring is there twice, so that a round reads straight on.
    uint letters[2 * RING];
} StripMemory;

// A line of the mail has a strip's progress, in columns, and after the margin its last row.
INLINE global int *progress_of(global int *mail, uint pitch, uint strip) {
    return mail + (size_t)strip * pitch;
}

// The first column of a round for lane 0. It starts a step before column 1, which aligns the last lane with the mail.
INLINE int first_column(int round) {
    return 4 * (STEPS * round - 1);
}

INLINE int round_count(uint n, uint m, uint strip) {
    const uint busy_lanes = min((n - strip * STRIP + ROWS - 1) / ROWS, (uint)WARP);
    return (m + WARP - 1) / WARP + (busy_lanes + STEPS - 1) / STEPS;
}

INLINE uint letter_at(global const uchar *b, uint m, int column) {
    return (uint)column < m ? b[column] : BLANK;
}

INLINE void put_letter(local StripMemory *memory, int column, uint letter) {
    local uchar *const to = (local uchar *)memory->letters + (column & (4 * RING - 1));
    to[0] = to[4 * RING] = letter * WORDS;
}

// For the first four warps. Each makes a quarter of the profile, and of the letters up to the end of round 0.
INLINE void prepare_strip(local StripMemory *memory, uint n, uint m, int penalty, global const uchar *a,
                          global const uchar *b, global const char *scores, uint strip, int warp, int lane) {
    const int column = first_column(1) - 1 - warp * WARP - lane;
    put_letter(memory, column, letter_at(b, m, column));
    put_letter(memory, column - 4 * WARP, BLANK);
    uint own[ROWS];
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        own[i] = a[min(strip * STRIP + lane * ROWS + i, n - 1)];
#pragma unroll
    for (int turn = 0; turn < LETTERS / 4; turn++) {
        const int letter = 4 * turn + warp;
        uint gains[ROWS];
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            gains[i] = gain_of(scores[letter * LETTERS + own[i]], penalty);
#pragma unroll
        for (int i = 0; i < WORDS && NARROW; i++)
            gains[i] = gains[4 * i] | gains[4 * i + 1] << 8 | gains[4 * i + 2] << 16 | gains[4 * i + 3] << 24;
#pragma unroll
        for (int piece = 0; piece < PIECES; piece++)
            memory->profile[(letter * PIECES + piece) * WARP + lane] = PIECE(gains + 4 * piece);
    }
    if (warp < PIECES)
        memory->profile[(BLANK * PIECES + warp) * WARP + lane] = 0;
}

// The work of a courier. It also empties the mail, and copies it to the edges.
INLINE void serve_strip(local StripMemory *memory, uint n, uint m, global const uchar *b, global int *rows,
                        uint row_pitch, global int *mail, uint strip, int courier, int lane) {
    const uint mail_len = strip ? (m + WARP - 1) / WARP * WARP : 0;
    for (int round = courier; round <= round_count(n, m, strip); round += COURIERS) {
        const int column = first_column(round) + lane;
        const uint letter = letter_at(b, m, column + WARP);
        int cell = ORIGIN;
        if ((uint)column < mail_len) {
            global int *const box = mail + edge_index(strip, row_pitch, column);
            cell = await(box, ORIGIN, 0);
            *box = 0;
            rows[edge_index(strip * (STRIP / BOX), row_pitch, column)] = cell;
        }
        ((local int *)memory->received)[(column + 4) & (4 * RING - 1)] = cell;
        put_letter(memory, column + WARP, letter);
        sync_warp();
        meet(1 + courier);
        // The round before the previous one is over, and the last lane is four more behind.
        const int finished = round - 1 - WARP / STEPS;
        if (!ALONE && finished > 0 && finished % REPORT == 0 && lane == 0) {
            fence();
            post(progress_of(mail, row_pitch, strip), finished * WARP);
        }
    }
}

INLINE void look_up(Piece gains[PIECES], local const Piece *profile, uint lane, uint letters, int j) {
    local const char *const first = (local const char *)profile + add_byte(lane * sizeof(Piece), letters, j, 4 * WARP);
#pragma unroll
    for (int piece = 0; piece < PIECES; piece++)
        gains[piece] = ((local const Piece *)first)[piece * WARP];
}

// The work of the warp that computes.
INLINE void compute_strip(local const StripMemory *memory, uint n, uint m, global int *rows, uint row_pitch,
                          global int *columns, uint column_pitch, global int *mail, uint strip, int lane) {
    const uint row = strip * STRIP + lane * ROWS, span = (m + WARP - 1) / WARP * WARP;
    const bool keeps_row = (row + ROWS) % BOX == 0 && row + ROWS < n;
    // A round's part of the row is stored if any of it is within the span. The margins take the rest.
    const uint row_len = keeps_row ? span + 4 * (STEPS - 1) : 0, lines = row < n ? (m - 1) / BOX : 0;
    // The step in which this lane ends a box; the quad that it has in a round's first step, and the line that it
    // stores.
    const int due = lane % (BOX / 4);
    int quad = -1 - lane, line = -(lane / (BOX / 4));
    global int *row_edge = lane == WARP - 1 ? mail + edge_index(strip + 1, row_pitch, 4 * quad)
                                            : rows + edge_index(max((row + ROWS) / BOX, 1u), row_pitch, 4 * quad);
    global int *column_edge = columns + edge_index(1, column_pitch, row) + (line - 1) * (long)column_pitch;

    int cells[ROWS], above[4] = {ORIGIN, ORIGIN, ORIGIN, ORIGIN}, corner = ORIGIN;
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        cells[i] = ORIGIN;
    // Gains are fetched a step ahead, and letters two.
    Piece gains[4][PIECES];
#pragma unroll
    for (int j = 0; j < 4; j++)
        look_up(gains[j], memory->profile, lane, BLANKS * WORDS, j);
    uint letters = memory->letters[-lane & (RING - 1)], courier = 1;
    meet(courier);
    local const int4 *received = memory->received;
    int4 next_first = received[0];

#pragma unroll 1
    for (int round = 1, rounds = round_count(n, m, strip); round <= rounds; round++) {
        local const uint *const coming = memory->letters + ((quad + 2) & (RING - 1));
        const bool posts_row = 4u * (quad + STEPS - 1) < row_len;
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            const int first[4] = {next_first.x, next_first.y, next_first.z, next_first.w};
            if (step == STEPS - 1) {
                courier = courier == COURIERS ? 1 : courier + 1;
                meet(courier);
                received = memory->received + STEPS * round % RING;
            } else {
                // Keeps the compiler from leaving all stores to the end of the round.
                sync_warp();
            }
            next_first = received[(step + 1) % STEPS];
            int last[4];
#pragma unroll
            for (int j = 0; j < 4; j++) {
                int cell = lane ? above[j] : first[j], diagonal = corner;
                corner = cell;
#pragma unroll
                for (int i = 0; i < ROWS; i++) {
                    const int paired = NARROW ? add_byte(diagonal, WORD(gains[j][0], i / 4), i % 4, 1)
                                              : diagonal + WORD(gains[j][i / 4 % PIECES], i % 4);
                    diagonal = cells[i];
                    cells[i] = cell = max(max(paired, cells[i]), cell);
                }
                last[j] = cell;
                above[j] = from_lane_above(cell);
                look_up(gains[j], memory->profile, lane, letters, j);
            }
            letters = coming[step];
            post_quad_if(posts_row, row_edge + 4 * step, last);
#pragma unroll
            for (int i = 0; i < ROWS; i += 4)
                post_quad_if(step % (BOX / 4) == due && line - 1u < lines, column_edge + i, cells + i);
            if ((step + 1) % (BOX / 4) == 0)
                line++, column_edge += column_pitch;
        }
        quad += STEPS, row_edge += 4 * STEPS;
    }
}
