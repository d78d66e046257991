/*
 * Tier-1 of the classic decoder: the three coding passes of each bit plane (T.800 D.3).
 *
 * A pass takes a cell (kernels/common/classic/cell.h) at a time. The samples that it must code are a mask, whose lowest
 * bit is the next in scan order, so samples that it skips cost nothing and every context comes from registers.
 */
#include "kernels/cpu/classic/decode.h"

#include <string.h>

#ifdef __BMI2__
#include <immintrin.h>
#endif

#include "kernels/cpu/classic/decode_reader.h"

enum {
    /* A stripe ends with an empty cell, and the block has an empty stripe above and below. 4 x 1024 needs most. */
    MAX_PADDED_CELLS = 2 * (DWT_MAX_CELLS + 2),
};

/* In memory the first two have the rows above and below, but not the columns beside. */
typedef struct cell {
    uint64_t significant, negative;
    uint64_t visited; /* by this plane's significance pass */
    uint64_t refined;
} cell;

typedef struct block_decoder {
    uint32_t contexts[DWT_CONTEXTS];
    dwt_mq_decoder mq;
    dwt_segment_bytes bytes;
    const uint8_t *zero_contexts;
    unsigned cells_across, stripes;
    uint64_t last_columns, last_rows; /* the samples that exist in the last cell of a stripe, and in the last stripe */
    uint64_t visible_above;           /* the top row, or nothing in the causal style */
    cell cells[MAX_PADDED_CELLS];
} block_decoder;

/* The cell in hand with all its neighbours. */
typedef struct window {
    uint64_t significant, negative;
} window;

DWT_INLINE cell *first_cell(block_decoder *decoder, unsigned stripe)
{
    return &decoder->cells[(stripe + 1) * (decoder->cells_across + 1)];
}

DWT_INLINE uint64_t significance_around(const cell *at)
{
    return dwt_with_sides(at[-1].significant, at->significant, at[1].significant);
}

DWT_INLINE window open_window(const cell *at, uint64_t significant)
{
    return (window){significant, dwt_with_sides(at[-1].negative, at->negative, at[1].negative)};
}

DWT_INLINE uint32_t pack_cell(uint64_t samples)
{
#ifdef __BMI2__
    return (uint32_t)_pext_u64(samples, DWT_OWN_SAMPLES);
#else
    return dwt_pack_window(samples);
#endif
}

/* Saves the window, shows it to the stripes above and below, and returns the samples that became significant. */
DWT_INLINE uint32_t close_window(const block_decoder *decoder, cell *at, window done)
{
    const uint32_t fresh = pack_cell(done.significant ^ at->significant);
    cell *above = at - (decoder->cells_across + 1), *below = at + (decoder->cells_across + 1);
    at->significant = done.significant & DWT_OWN_COLUMNS;
    at->negative = done.negative & DWT_OWN_COLUMNS;
    above->significant |= dwt_seen_from_above(done.significant & decoder->visible_above);
    above->negative |= dwt_seen_from_above(done.negative & decoder->visible_above);
    below->significant |= dwt_seen_from_below(done.significant);
    below->negative |= dwt_seen_from_below(done.negative);
    return fresh;
}

DWT_INLINE unsigned decide(block_decoder *decoder, dwt_mq_decoder *mq, size_t context, bool raw)
{
    return raw ? dwt_read_raw(mq, &decoder->bytes) : dwt_mq_decode(mq, &decoder->bytes, &decoder->contexts[context]);
}

/* A sample's `place` is the shift that brings it to the centre of a neighbourhood. */
DWT_INLINE unsigned decode_zero(block_decoder *decoder, dwt_mq_decoder *mq, window flags, unsigned place, bool raw)
{
    return decide(decoder, mq, decoder->zero_contexts[dwt_zero_index((uint32_t)(flags.significant >> place))], raw);
}

/* T.800 D.3.2. The table gives the context, and in its lowest bit whether the decision is inverted. */
DWT_INLINE void decode_sign(block_decoder *decoder, dwt_mq_decoder *mq, window *flags, unsigned place, bool raw)
{
    const unsigned index =
        dwt_sign_index((uint32_t)(flags->significant >> place), (uint32_t)(flags->negative >> place));
    const unsigned entry = raw ? 0 : dwt_classic_lookup.sign_contexts[false][index];
    const uint64_t negative = (decide(decoder, mq, entry / 2, raw) ^ entry) & 1;
    flags->significant |= (uint64_t)1 << DWT_NEIGHBOURHOOD_CENTRE << place;
    flags->negative |= negative << DWT_NEIGHBOURHOOD_CENTRE << place;
}

DWT_INLINE unsigned decode_uniform(block_decoder *decoder, dwt_mq_decoder *mq, unsigned bits)
{
    unsigned value = 0;
    while (bits--)
        value = 2 * value + decide(decoder, mq, DWT_CONTEXT_UNIFORM, false);
    return value;
}

/*
 * Significance propagation (T.800 D.3.1): the samples that are not yet significant, but have a neighbour that is. This
 * and the next two code one cell, whose samples in the block are `present`, and return its ones in this plane.
 */
DWT_INLINE uint32_t propagate_cell(block_decoder *decoder, dwt_mq_decoder *mq, cell *at, uint64_t present, bool raw)
{
    const uint64_t significant = significance_around(at);
    const uint64_t open = (present & ~significant) >> DWT_NEIGHBOURHOOD_CENTRE;
    uint64_t waiting = dwt_neighbours_of(significant) >> DWT_NEIGHBOURHOOD_CENTRE & open, visited = waiting;
    if (!waiting)
        return 0;

    window flags = open_window(at, significant);
    do {
        const unsigned place = (unsigned)__builtin_ctzll(waiting);
        waiting &= waiting - 1;
        if (decode_zero(decoder, mq, flags, place, raw)) {
            const uint64_t reached = (uint64_t)(DWT_NEIGHBOURHOOD_LATER >> DWT_NEIGHBOURHOOD_CENTRE) << place & open;
            waiting |= reached;
            visited |= reached;
            decode_sign(decoder, mq, &flags, place, raw);
        }
    } while (waiting);
    at->visited = visited << DWT_NEIGHBOURHOOD_CENTRE;
    return close_window(decoder, at, flags);
}

/* Magnitude refinement (T.800 D.3.3): the samples that were significant before this plane. */
DWT_INLINE uint32_t refine_cell(block_decoder *decoder, dwt_mq_decoder *mq, cell *at, bool raw)
{
    uint64_t waiting = at->significant & ~at->visited & DWT_OWN_SAMPLES, ones = 0;
    if (!waiting)
        return 0;

    const uint64_t again = at->refined, crowded = dwt_neighbours_of(significance_around(at)) | again;
    at->refined = waiting;
    do {
        const unsigned bit = (unsigned)__builtin_ctzll(waiting);
        waiting &= waiting - 1;
        ones |= (uint64_t)decide(decoder, mq, DWT_CONTEXT_REFINE + (crowded >> bit & 1) + (again >> bit & 1), raw)
                << bit;
    } while (waiting);
    return pack_cell(ones);
}

/* Cleanup (T.800 D.3.4): all the rest. A column of four with no significant neighbour is coded as a run. */
DWT_INLINE uint32_t clean_cell(block_decoder *decoder, dwt_mq_decoder *mq, cell *at, uint64_t present)
{
    uint64_t waiting = (present & ~(at->significant | at->visited)) >> DWT_NEIGHBOURHOOD_CENTRE;
    at->visited = 0;
    if (!waiting)
        return 0;
    const uint64_t significant = significance_around(at);
    if (!significant && present == DWT_OWN_SAMPLES &&
        dwt_mq_skip_zeros(mq, decoder->contexts[DWT_CONTEXT_RUN], DWT_CELL_COLUMNS))
        return 0;

    const uint64_t no_run_starts = ~((present & DWT_BOTTOM_ROW) >> (DWT_NEIGHBOURHOOD_CENTRE + 3));
    window flags = open_window(at, significant);
    do {
        unsigned place = (unsigned)__builtin_ctzll(waiting);
        if ((flags.significant >> place & DWT_NEIGHBOURHOOD_COLUMNS) | (no_run_starts >> place & 1)) {
            waiting &= waiting - 1;
            if (!decode_zero(decoder, mq, flags, place, false))
                continue;
        } else if (decide(decoder, mq, DWT_CONTEXT_RUN, false)) {
            place += decode_uniform(decoder, mq, 2);
            waiting &= ~(uint64_t)1 << place;
        } else {
            waiting ^= (uint64_t)15 << place;
            continue;
        }
        decode_sign(decoder, mq, &flags, place, false);
    } while (waiting);
    return close_window(decoder, at, flags);
}

DWT_INLINE void scan_block(block_decoder *decoder, uint32_t *plane, dwt_pass_kind kind, bool raw)
{
    dwt_mq_decoder mq = decoder->mq;
    for (unsigned stripe = 0; stripe < decoder->stripes; stripe++) {
        const uint64_t rows = stripe + 1 < decoder->stripes ? DWT_OWN_SAMPLES : decoder->last_rows;
        cell *at = first_cell(decoder, stripe);
        for (const cell *last = at + decoder->cells_across - 1; at <= last; at++) {
            const uint64_t present = at < last ? rows : rows & decoder->last_columns;
            *plane++ |= kind == DWT_PASS_SIGNIFICANCE ? propagate_cell(decoder, &mq, at, present, raw)
                        : kind == DWT_PASS_REFINEMENT ? refine_cell(decoder, &mq, at, raw)
                                                      : clean_cell(decoder, &mq, at, present);
        }
    }
    decoder->mq = mq;
}

/* Each call is compiled apart, for its constants. */
static __attribute__((noinline)) void decode_pass(block_decoder *decoder, uint32_t *plane, dwt_pass_kind kind, bool raw)
{
    if (kind == DWT_PASS_CLEANUP)
        scan_block(decoder, plane, DWT_PASS_CLEANUP, false);
    else if (kind == DWT_PASS_SIGNIFICANCE && !raw)
        scan_block(decoder, plane, DWT_PASS_SIGNIFICANCE, false);
    else if (kind == DWT_PASS_SIGNIFICANCE)
        scan_block(decoder, plane, DWT_PASS_SIGNIFICANCE, true);
    else if (!raw)
        scan_block(decoder, plane, DWT_PASS_REFINEMENT, false);
    else
        scan_block(decoder, plane, DWT_PASS_REFINEMENT, true);
}

/* Adds passes `first` to `last` to the planes. Returns false if a segmentation symbol (T.800 D.5) shows damage. */
static bool decode_segment(block_decoder *decoder, uint32_t *planes, unsigned style, unsigned first, unsigned last,
                           bool ends_block)
{
    for (unsigned pass = first; pass <= last; pass++) {
        if (pass == 0 || (style & DWT_STYLE_RESET))
            memcpy(decoder->contexts, dwt_classic_lookup.initial_contexts, sizeof decoder->contexts);
        const dwt_pass_kind kind = dwt_kind_of_pass(pass);
        decode_pass(decoder, planes + (pass + 2) / 3 * decoder->cells_across * decoder->stripes, kind,
                    dwt_pass_is_raw(style, pass));
        if (kind == DWT_PASS_CLEANUP && (style & DWT_STYLE_SEGSYM) &&
            decode_uniform(decoder, &decoder->mq, 4) != DWT_SEGMENTATION_SYMBOL &&
            !(ends_block && dwt_mq_is_past_end(&decoder->mq, &decoder->bytes)))
            return false;
    }
    return true;
}

/* The MQ decoder starts afresh with each codeword segment (T.800 D.4). */
static bool decode_segments(block_decoder *decoder, uint32_t *planes, const dwt_block_code *code, unsigned style,
                            unsigned passes)
{
    uint32_t start = 0;
    for (unsigned first = 0, segment = 0; first < passes; segment++) {
        const unsigned last = dwt_last_pass_of_segment(style, first, passes);
        const uint32_t length = dwt_segment_length(code, style, segment, start);
        decoder->mq = dwt_start_segment(&decoder->bytes, code->bytes + start, length, dwt_pass_is_raw(style, first));
        if (!decode_segment(decoder, planes, style, first, last, last + 1 == passes))
            return false;
        start += length;
        first = last + 1;
    }
    return true;
}

static void start_block(block_decoder *decoder, const dwt_block_samples *samples)
{
    const unsigned last_width = (samples->width - 1) % DWT_CELL_COLUMNS + 1;
    const unsigned last_height = (samples->height - 1) % DWT_STRIPE_ROWS + 1;
    decoder->zero_contexts = dwt_classic_lookup.zero_contexts[samples->orientation];
    decoder->cells_across = DIVANDRND(samples->width, DWT_CELL_COLUMNS);
    decoder->stripes = DIVANDRND(samples->height, DWT_STRIPE_ROWS);
    decoder->last_columns = ((uint64_t)1 << (last_width + 1) * DWT_COLUMN_BITS) - 1;
    decoder->last_rows = DWT_TOP_ROW * ((1u << last_height) - 1);
    decoder->visible_above = samples->style & DWT_STYLE_CAUSAL ? 0 : DWT_TOP_ROW;
    memset(decoder->cells, 0, (decoder->stripes + 2) * (decoder->cells_across + 1) * sizeof(cell));
}

bool DWT_ISA_NAME(dwt_classic_decode)(const dwt_block_code *code, const dwt_block_samples *samples, dwt_scratch scratch)
{
    const dwt_depth depth = dwt_depth_of(samples->planes, code->missing_planes, code->passes);
    block_decoder decoder;
    start_block(&decoder, samples);

    const unsigned cells = decoder.cells_across * decoder.stripes;
    uint32_t *planes = DWT_TAKE(scratch, uint32_t, (size_t)(1 + DWT_MAX_PLANES) * DWT_MAX_CELLS);
    memset(planes + cells, 0, depth.planes * cells * sizeof *planes);
    if (!decode_segments(&decoder, planes + cells, code, samples->style, depth.passes))
        return false;

    uint32_t *signs = planes;
    for (unsigned stripe = 0; stripe < decoder.stripes; stripe++)
        for (unsigned across = 0; across < decoder.cells_across; across++)
            *signs++ = pack_cell(first_cell(&decoder, stripe)[across].negative);
    DWT_ISA_NAME(dwt_classic_store)(planes, depth, samples);
    return true;
}
