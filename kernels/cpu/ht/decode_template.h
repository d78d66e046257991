/*
 * The vector decoder's second stage, MagSgn, in lanes of LANE_BITS. Defines the function named READ_MAGSGN.
 *
 * A row of quads is planned (how long each field is, and where), then fetched, and the next plan needs the result.
 * Those are long chains, so they are loops of their own, and another block's steps come between them.
 */
#include <assert.h>

#include "kernels/cpu/ht/decode.h"
#include "kernels/cpu/ht/store_template.h"

/* A vector of quads, ready for its bits. */
typedef struct quad_plan {
    lanes entries, bound;
    lanes is_significant[4], top_is_known[4], lengths[4];
    lanes starts, byte_offsets; /* from `bytes` */
    const uint8_t *bytes;
    size_t length; /* in bits: 0 if no sample is significant */
} quad_plan;

#if LANE_BITS == 16
#define FROM_LANE_BEFORE(i) ((i) < 2 ? LANES_64 + (i) : (i)-2)
#define FROM_TWO_BEFORE(i) ((i) < 4 ? LANES_64 : (i)-4)
#define LAST_OF_EIGHT(i) ((i) | 7)
#define LAST_OF_FOUR_BEFORE(i) ((i) % 8 < 4 ? LANES + (i) : ((i) | 7) - 4)

/* The sum of each lane and all before it. Moves between 16-byte parts are slow, so they come last. */
DWT_INLINE lanes running_sum(lanes sums)
{
    sums += (lanes)((u64v)sums << 16);
    sums += (lanes)((u64v)sums << 32);
    sums += __builtin_shufflevector(sums, splat(0), COUNT_16(LAST_OF_FOUR_BEFORE, 0));
    const u64v totals = (u64v)__builtin_shufflevector(sums, sums, COUNT_16(LAST_OF_EIGHT, 0));
    u64v carried = __builtin_shufflevector(totals, (u64v){0}, COUNT_64(FROM_LANE_BEFORE, 0));
    if (LANES > 16) {
        carried += __builtin_shufflevector(carried, (u64v){0}, COUNT_64(FROM_LANE_BEFORE, 0));
        carried += __builtin_shufflevector(carried, (u64v){0}, COUNT_64(FROM_TWO_BEFORE, 0));
    }
    return sums + (lanes)carried;
}
#else
DWT_INLINE lanes running_sum(lanes sums)
{
    for (int i = 1; i < LANES; i++)
        sums[i] += sums[i - 1];
    return sums;
}
#endif

#if LANE_BITS == 16 && DWT_VECTOR_BYTES == 64
/* Picks 16-bit words from the stream. A vector of quads spans 128 of them at most, and nearly always under 64. */
DWT_INLINE u16v pick_words(const uint8_t *bytes, u16v index, bool far)
{
    const native *words = (const native *)bytes;
    const native near_words = X86(permutex2var_epi16)(LOAD(native, words), (native)index, LOAD(native, words + 1));
    if (!far)
        return (u16v)near_words;
    const native far_words = X86(permutex2var_epi16)(LOAD(native, words + 2), (native)index, LOAD(native, words + 3));
    return SELECT((u16v)(index < 2 * LANES), (u16v)near_words, (u16v)far_words);
}

DWT_INLINE void pick_fields(lanes fields[4], const quad_plan *plan, bool far)
{
    u16v starts = (u16v)plan->starts;
    EACH_SAMPLE(n)
    {
        const u16v low = pick_words(plan->bytes, starts >> 4, far),
                   high = pick_words(plan->bytes + 2, starts >> 4, far);
        fields[n] = (lanes)(low >> (starts & 15) | (high + high) << (~starts & 15));
        starts += (u16v)plan->lengths[n];
    }
}

/* Fetches each sample's bits, with others above them. */
DWT_INLINE void fetch_fields(lanes fields[4], const quad_plan *plan)
{
    if (plan->length + 8 <= 2 * LANES * 16)
        pick_fields(fields, plan, false);
    else
        pick_fields(fields, plan, true);
}
#elif LANE_BITS == 16
#define LOW_HALVES_32(i) ((i) % 2 ? LANES_32 + (i) : (i))
#define LOW_HALVES_16(i) ((i) % 2 ? LANES_16 + (i) : (i))

/* The low half of each lane of `low`, with that of `high` above it. */
DWT_INLINE u32v join_halves_64(u64v low, u64v high)
{
    return __builtin_shufflevector((u32v)low, (u32v)(high << 32), COUNT_32(LOW_HALVES_32, 0));
}

DWT_INLINE lanes join_halves_32(u32v low, u32v high)
{
    return __builtin_shufflevector((lanes)low, (lanes)(high << 16), COUNT_16(LOW_HALVES_16, 0));
}

/*
 * Fetches each sample's bits, with others above them. A quad's bits are loaded into a 64-bit lane, which is halved
 * twice. Wide lane j takes quads 4j to 4j + 3, so nothing crosses lanes.
 */
DWT_INLINE void fetch_fields(lanes fields[4], const quad_plan *plan)
{
    const u64v phases = (u64v)(plan->starts & 7), left_lengths = (u64v)(plan->lengths[0] + plan->lengths[1]);
    u64v left[4], right[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
#define WORD_OF_QUAD(j) LOAD(uint64_t, plan->bytes + (uint16_t)plan->byte_offsets[4 * (j) + i])
        left[i] = (u64v){COUNT_64(WORD_OF_QUAD, 0)} >> (phases >> 16 * i & 0xFFFF);
        right[i] = left[i] >> (left_lengths >> 16 * i & 0xFFFF);
    }
#pragma GCC unroll 2
    for (int n = 0; n < 4; n += 2) {
        const u64v *column = n ? right : left;
        const u32v even = join_halves_64(column[0], column[2]), odd = join_halves_64(column[1], column[3]);
        const u32v top_lengths = (u32v)plan->lengths[n];
        fields[n] = join_halves_32(even, odd);
        fields[n + 1] = join_halves_32(even >> (top_lengths & 0xFFFF), odd >> (top_lengths >> 16));
    }
}
#else
DWT_INLINE void fetch_fields(lanes fields[4], const quad_plan *plan)
{
    lanes starts = plan->starts;
    EACH_SAMPLE(n)
    {
#define FIELD_OF_QUAD(i) (lane) bits_at(plan->bytes, (size_t)starts[i])
        fields[n] = (lanes){COUNT_32(FIELD_OF_QUAD, 0)};
        starts += plan->lengths[n];
    }
}
#endif

DWT_INLINE lanes find_kappa(const sample_row *above, size_t vector, lanes rho)
{
    const lane *left = (const lane *)&above->samples[1][1 + vector],
               *right = (const lane *)&above->samples[3][1 + vector];
    const lanes greatest = max_lanes(max_lanes(LOAD(lanes, right - 1), LOAD(lanes, left)),
                                     max_lanes(LOAD(lanes, right), LOAD(lanes, left + 1)));
    return highest_bit(max_lanes((greatest - 2) & ((rho & (rho - 1)) > 0), splat(2)));
}

typedef struct row_reader {
    const quad_reader *quads;
    const magsgn_stream *magsgn;
    size_t position, vectors;
    size_t height; /* 0 once the block has failed */
    store_path path;
    bool is_blank; /* the row in hand */
    quad_plan *plans;
    lanes limit;
    lanes last_present; /* the lanes of a row's last vector that hold quads */
    sample_row row;
} row_reader;

/* Returns false at a U above the limit. */
DWT_INLINE bool plan_row(row_reader *reader, size_t start)
{
    lanes deepest = splat(0);
    for (size_t vector = 0; vector < reader->vectors; vector++, start += LANES) {
        quad_plan *plan = &reader->plans[vector];
        const lanes present = vector + 1 < reader->vectors ? splat(-1) : reader->last_present;
        const lanes entries = load_shorts(reader->quads->entries + start) & present;
        const lanes rho = (entries >> DWT_HT_E_K_SHIFT | entries >> DWT_HT_MARKS_SHIFT) & 15;
        plan->length = 0;
        if (!ANY(rho))
            continue;
        const lanes bound = find_kappa(&reader->row, vector, rho) + (entries & (uint8_t)~DWT_HT_PATTERN);
        deepest = max_lanes(deepest, bound);
        plan->entries = entries;
        plan->bound = bound;
        lanes length = splat(0);
        EACH_SAMPLE(n)
        {
            plan->is_significant[n] = has_bit(rho, n);
            plan->top_is_known[n] = has_bit(entries, DWT_HT_E_K_SHIFT + n);
            plan->lengths[n] = (bound + plan->top_is_known[n]) & plan->is_significant[n];
            length += plan->lengths[n];
        }
        const lanes ends = running_sum(length);
        const size_t position = DWT_MIN(reader->position, 8 * reader->magsgn->length);
        plan->bytes = reader->magsgn->bytes + position / 8;
        plan->starts = ends - length + (lane)(position % 8);
        plan->byte_offsets = plan->starts >> 3;
        plan->length = (uint16_t)ends[LANES - 1];
        reader->position = position + plan->length;
    }
    reader->is_blank = !ANY(deepest);
    return !ANY(deepest > reader->limit);
}

DWT_INLINE void fetch_row(sample_row *row, const quad_plan *plans, size_t vectors)
{
    for (size_t vector = 0; vector < vectors; vector++) {
        const quad_plan *plan = &plans[vector];
        if (!plan->length) {
            EACH_SAMPLE(n)
            row->samples[n][1 + vector] = splat(0);
            continue;
        }
        lanes fields[4];
        fetch_fields(fields, plan);
        const lanes top = power_of_two(plan->bound - 1), below_top = top - 1;
        EACH_SAMPLE(n)
        {
            /* The top bit is the mark if it is known. Otherwise the mark is set, and it is the stream's. */
            const lanes marked = top & has_bit(plan->entries, DWT_HT_MARKS_SHIFT + n);
            const lanes v = (fields[n] & below_top) | ((fields[n] | plan->top_is_known[n]) & marked);
            row->samples[n][1 + vector] = (v + 2) & plan->is_significant[n];
        }
    }
}

/* A share of the later blocks' memory for each row of quads. */
DWT_INLINE void prefetch_later(const magsgn_block *block, size_t y)
{
    enum {
        BYTES_A_LINE = 64 /* enough for eight bits a sample in the usual block */
    };
    const dwt_block_samples *samples = block->later_samples;
    if (samples && y + 1 < samples->height) {
        const size_t size = dwt_coefficient_size(samples->type), pitch = samples->pitch * size;
        const uint8_t *line = (const uint8_t *)samples->coefficients + y * pitch;
        prefetch(line, samples->width * size);
        prefetch(line + pitch, samples->width * size);
    }
    const dwt_block_code *code = block->later_code;
    if (code && y * BYTES_A_LINE < code->length)
        prefetch(code->bytes + y * BYTES_A_LINE, 2 * (size_t)BYTES_A_LINE);
}

DWT_INLINE void open_rows(row_reader *reader, const magsgn_block *block, quad_plan *plans)
{
    reader->quads = block->quads;
    reader->magsgn = &block->magsgn;
    reader->position = 0;
    reader->vectors = DIVANDRND(block->quads->across, LANES);
    reader->height = block->store.samples.height;
    reader->path = choose_path(&block->store);
    reader->plans = plans;
    reader->limit = splat((int)DWT_MIN(block->limit, (unsigned)DEEPEST));
    reader->last_present = lanes_below((int)(block->quads->across - 1) % LANES + 1);
    for (size_t vector = 0; vector < reader->vectors + 2; vector++)
        reader->row.samples[1][vector] = reader->row.samples[3][vector] = splat(0);
}

void READ_MAGSGN(magsgn_block *blocks, size_t count, dwt_scratch scratch)
{
    quad_plan *plans = DWT_TAKE(scratch, quad_plan, ROW_VECTORS);
    row_reader readers[2];
    size_t height = 0;
    for (size_t i = 0; i < count; i++) {
        open_rows(&readers[i], &blocks[i], plans + i * (ROW_VECTORS / 2));
        assert(readers[i].vectors * count <= ROW_VECTORS);
        blocks[i].is_too_deep = false;
        height = DWT_MAX(height, readers[i].height);
    }
    for (size_t y = 0; y < height; y += 2) {
        for (size_t i = 0; i < count; i++) {
            row_reader *reader = &readers[i];
            if (y < reader->height && !plan_row(reader, first_quad(reader->quads, y / 2))) {
                blocks[i].is_too_deep = true;
                reader->height = 0;
            }
        }
        for (size_t i = 0; i < count; i++) {
            row_reader *reader = &readers[i];
            if (y >= reader->height)
                continue;
            prefetch_later(&blocks[i], y);
            fetch_row(&reader->row, reader->plans, reader->vectors);
            store_row(&blocks[i].store, reader->path, &reader->row, reader->is_blank, y, reader->vectors);
        }
    }
}
