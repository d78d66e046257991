/* The three coding passes (T.800 D.3), a column at a time. A row costs one step if any lane has a decision there. */
#include "kernels/cpu/classic/lanes/decoder.h"

enum {
    ALL_ROWS = 0x1E,
    MPS = DWT_LANE_MPS,
};

DWT_INLINE uint8_t row_bit(unsigned row)
{
    return (uint8_t)(2 << row);
}

DWT_INLINE bytes rows_of_stripe(const lane_decoder *decoder, unsigned stripe)
{
    const bytes left = excess(decoder->heights, all((uint8_t)(DWT_STRIPE_ROWS * stripe)));
    return look_up_16(TABLE_16(0, 2, 6, 14, 30, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), least(left, all(DWT_STRIPE_ROWS)));
}

/* The samples of a column that have a significant neighbour. Its other bits may be anything. */
DWT_INLINE bytes crowded_rows(const bytes *significant)
{
    const bytes sides = significant[-1] | significant[1], around = sides | significant[0];
    return sides | (around + around) | shift_down(around, 1);
}

/* The column in hand, in a significance or cleanup pass. */
typedef struct column {
    bytes here, signs;
    bytes left, right, side_signs, above_signs, below_signs;
} column;

DWT_INLINE column open_column(const lane_decoder *decoder, size_t at)
{
    return (column){
        .here = decoder->significant[at],
        .signs = decoder->signs[at],
        .left = decoder->significant[at - 1],
        .right = decoder->significant[at + 1],
        .side_signs = decoder->signs[at - 1] | decoder->signs[at + 1],
        .above_signs = decoder->signs[at - MAP_PITCH],
        .below_signs = decoder->signs[at + MAP_PITCH] & decoder->sees_below,
    };
}

DWT_INLINE void close_column(lane_decoder *decoder, size_t at, const column *done, bytes *ones)
{
    ones[at] |= done->here ^ decoder->significant[at];
    decoder->significant[at] = done->here;
    decoder->signs[at] = done->signs;
    decoder->significant[at - MAP_PITCH] |= shift_up(done->here, 4) & all(32) & decoder->sees_below;
    decoder->significant[at + MAP_PITCH] |= shift_down(done->here, 4) & all(1);
}

#define TABLE_OF(f)                                                                                                    \
    TABLE_16(f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15))
/* From three samples of a side column to h + 3d: its horizontal and diagonal neighbours. */
#define SIDE(i) ((i) / 2 % 2 + 3 * ((i) % 2 + (i) / 4 % 2))
#define UPPER_SIDE(i) SIDE((i) % 8)
#define LOWER_SIDE(i) SIDE((i) / 2)
/* From h + 3d to a band's sum. */
#define SUM_LL(i) (3 * ((i) % 3) + 16 * ((i) / 3))
#define SUM_HL(i) ((i) % 3 + 16 * ((i) / 3))
#define SUM_HH(i) (9 + (i) / 3 + 16 * ((i) % 3))

/*
 * Sixteen times the context of table D.1. Neighbours add up to a sum whose low half is the main index of the band's
 * rule (3h + v, 3v + h, or 9 + d), and whose high half is the count that then adds to the context up to a cap (d, or
 * h + v).
 */
DWT_INLINE bytes zero_context(const lane_decoder *decoder, const column *now, unsigned row)
{
    const bytes side = row % 2 ? TABLE_OF(LOWER_SIDE) : TABLE_OF(UPPER_SIDE);
    const bytes left = row < 2 ? now->left : shift_down(now->left, 2) & all(15);
    const bytes right = row < 2 ? now->right : shift_down(now->right, 2) & all(15);
    const bytes sides = look_up_16(side, left) + look_up_16(side, right);
    bytes sum =
        choose_by_bit(decoder->is_hl, 7, look_up_16(TABLE_OF(SUM_HL), sides), look_up_16(TABLE_OF(SUM_LL), sides));
    sum = choose_by_bit(decoder->is_hh, 7, look_up_16(TABLE_OF(SUM_HH), sides), sum);
    sum = add_where(has(now->here, row_bit(row + 1)), sum, decoder->vertical_weight);
    sum = add_where(has(now->here, row_bit(row) / 2), sum, decoder->vertical_weight);

    const bytes index = TABLE_16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const bytes bases = TABLE_16(0, 3, 4, 5, 7, 7, 8, 8, 8, 0, 3, 6, 8, 8, 0, 0) * 16 - index;
    const bytes caps = TABLE_16(2, 3, 4, 6, 7, 7, 8, 8, 8, 2, 5, 7, 8, 8, 0, 0) * 16;
    return least(look_up_16(bases, sum) + sum, look_up_16(caps, sum));
}

/* Contexts 1 to 8 differ in their low three bits. */
DWT_INLINE bytes pick_zero_context(const context_set *set, bytes context)
{
    const bytes *zero = set->zero;
    const bytes low = choose_by_bit(context, 5, choose_by_bit(context, 4, zero[3], zero[2]),
                                    choose_by_bit(context, 4, zero[1], zero[8]));
    const bytes high = choose_by_bit(context, 5, choose_by_bit(context, 4, zero[7], zero[6]),
                                     choose_by_bit(context, 4, zero[5], zero[4]));
    return choose_by_bit(context, 6, high, low);
}

DWT_INLINE void put_zero_context(context_set *set, bytes context, bytes state, unsigned first)
{
    UNROLLED
    for (unsigned i = 0; i < DWT_COUNT(set->zero); i++)
        if (i >= first)
            set->zero[i] = choose(equal(context, all((uint8_t)(16 * i))), state, set->zero[i]);
}

/* T.800 D.3.2. Makes the row's sample significant in `lanes`. */
DWT_INLINE void decode_sign(lane_decoder *decoder, mq_registers *mq, context_set *set, column *now, unsigned row,
                            mask lanes)
{
    const bytes above = row == 0 ? shift_down(now->above_signs, 6) : shift_down(now->signs, 2 * row - 2);
    const bytes below = row == 3 ? now->below_signs : shift_down(now->signs, 2 * row + 2);
    const bytes beside = row == 0 ? shift_up(now->side_signs, 2) : shift_down(now->side_signs, 2 * row - 2);
    const bytes index = ((above | below) & all(3)) | (beside & all(12));
    const bytes context = look_up_16(TABLE_16(0, 1, 1, 0, 3, 4, 2, 3, 3, 2, 4, 3, 0, 1, 1, 0), index);
    const bytes flip = look_up_16(TABLE_16(0, 0, MPS, 0, 0, 0, 0, 0, MPS, MPS, MPS, MPS, 0, 0, MPS, 0), index);

    bytes state = set->sign[0];
    UNROLLED
    for (unsigned i = 1; i < DWT_COUNT(set->sign); i++)
        state = choose(equal(context, all((uint8_t)i)), set->sign[i], state);
    const bytes is_negative = decide(mq, &decoder->memory, lanes, &state) ^ (flip & decoder->is_coded);
    UNROLLED
    for (unsigned i = 0; i < DWT_COUNT(set->sign); i++)
        set->sign[i] = choose(equal(context, all((uint8_t)i)), state, set->sign[i]);

    const bytes positive = all((uint8_t)(1 << 2 * row));
    now->signs = add_where(lanes, now->signs, choose_by_bit(is_negative, 7, positive + positive, positive));
    now->here = add_where(lanes, now->here, all(row_bit(row)));
}

/* Contexts stay in memory unless there are registers to spare. */
DWT_INLINE context_set *borrow_contexts(lane_decoder *decoder, context_set *copy)
{
    if (!HAS_MANY_REGISTERS)
        return &decoder->contexts;
    *copy = decoder->contexts;
    return copy;
}

DWT_INLINE void return_contexts(lane_decoder *decoder, const context_set *set)
{
    if (HAS_MANY_REGISTERS)
        decoder->contexts = *set;
}

/* Significance propagation (T.800 D.3.1). */
void DWT_LANES_NAME(dwt_lanes_propagate)(lane_decoder *decoder, bytes *ones)
{
    mq_registers mq = decoder->mq;
    context_set copy, *const set = borrow_contexts(decoder, &copy);
    for (unsigned stripe = 0; stripe < decoder->stripes; stripe++) {
        const bytes rows = rows_of_stripe(decoder, stripe);
        bytes x = all(0);
        for (size_t at = first_column(stripe), end = at + decoder->width; at < end; at++, x -= all(0xFF)) {
            const bytes open = only(greater(decoder->widths, x), rows & ~decoder->significant[at]);
            bytes waiting = crowded_rows(&decoder->significant[at]) & open;
            if (!any(nonzero(waiting)))
                continue;
            top_up(&mq, &decoder->memory);
            column now = open_column(decoder, at);
            UNROLLED
            for (unsigned row = 0; row < DWT_STRIPE_ROWS; row++) {
                const mask lanes = has(waiting, row_bit(row));
                if (!any(lanes))
                    continue;
                const bytes context = zero_context(decoder, &now, row);
                bytes state = pick_zero_context(set, context);
                const mask fresh = negative_among(lanes, decide(&mq, &decoder->memory, lanes, &state));
                put_zero_context(set, context, state, 1);
                if (!any(fresh))
                    continue;
                waiting |= only(fresh, open & all(row_bit(row + 1)));
                decode_sign(decoder, &mq, set, &now, row, fresh);
            }
            decoder->visited[at] = waiting;
            close_column(decoder, at, &now, ones);
        }
    }
    decoder->mq = mq;
    return_contexts(decoder, set);
}

/* Magnitude refinement (T.800 D.3.3). */
void DWT_LANES_NAME(dwt_lanes_refine)(lane_decoder *decoder, bytes *ones)
{
    mq_registers mq = decoder->mq;
    bytes *contexts = decoder->contexts.refine;
    bytes first = contexts[0], first_crowded = contexts[1], later = contexts[2];
    for (unsigned stripe = 0; stripe < decoder->stripes; stripe++) {
        const bytes rows = rows_of_stripe(decoder, stripe);
        for (size_t at = first_column(stripe), end = at + decoder->width; at < end; at++) {
            const bytes waiting = decoder->significant[at] & ~decoder->visited[at] & rows;
            if (!any(nonzero(waiting)))
                continue;
            top_up(&mq, &decoder->memory);
            const bytes again = decoder->refined[at], crowded = crowded_rows(&decoder->significant[at]) & ~again;
            bytes found = ones[at];
            UNROLLED
            for (unsigned row = 0; row < DWT_STRIPE_ROWS; row++) {
                const mask lanes = has(waiting, row_bit(row));
                if (!any(lanes))
                    continue;
                const mask is_again = has(again, row_bit(row)), is_crowded = has(crowded, row_bit(row));
                bytes state = choose(is_again, later, choose(is_crowded, first_crowded, first));
                const mask is_one = negative_among(lanes, decide(&mq, &decoder->memory, lanes, &state));
                found = add_where(is_one, found, all(row_bit(row)));
                later = choose(is_again, state, later);
                first_crowded = choose(is_crowded, state, first_crowded);
                first = choose(either(is_again, is_crowded), first, state);
            }
            ones[at] = found;
            decoder->refined[at] = waiting;
        }
    }
    decoder->mq = mq;
    contexts[0] = first;
    contexts[1] = first_crowded;
    contexts[2] = later;
}

/* Lanes that start a run take that decision in the step in which the others code their top row. */
DWT_INLINE void clean_column(lane_decoder *decoder, mq_registers *mq, context_set *set, column *now, bytes waiting)
{
    const mask runs = equal(now->left | now->here | now->right | (waiting ^ all(ALL_ROWS)), all(0));
    bytes run_ends = all(0);
    UNROLLED
    for (unsigned row = 0; row < DWT_STRIPE_ROWS; row++) {
        const mask lanes = has(waiting, row_bit(row));
        bytes found = run_ends;
        if (any(lanes)) {
            bytes context = zero_context(decoder, now, row);
            bytes state = choose(equal(context, all(0)), set->zero[0], pick_zero_context(set, context));
            if (row == 0) {
                state = choose(runs, set->run, state);
                context = choose(runs, all(1), context); /* which is none of the zero contexts */
            }
            const mask is_one = negative_among(lanes, decide(mq, &decoder->memory, lanes, &state));
            put_zero_context(set, context, state, 0);
            found = add_where(is_one, found, all(row_bit(row)));
            if (row == 0) {
                set->run = choose(runs, state, set->run);
                waiting = choose(runs, all(0), waiting);
                const mask broken = nonzero(only(runs, found));
                if (any(broken)) {
                    const mask is_low = decide_uniform(mq, &decoder->memory, broken);
                    bytes end = add_where(is_low, all(row_bit(0)), all(row_bit(2) - row_bit(0)));
                    end = add_where(decide_uniform(mq, &decoder->memory, broken), end, end);
                    run_ends = only(broken, end);
                    found = choose(broken, end, found);
                    waiting = choose(broken, -(end + end), waiting);
                }
            }
        }
        const mask fresh = has(found, row_bit(row));
        if (any(fresh))
            decode_sign(decoder, mq, set, now, row, fresh);
    }
}

/* Cleanup (T.800 D.3.4). */
void DWT_LANES_NAME(dwt_lanes_clean)(lane_decoder *decoder, bytes *ones)
{
    mq_registers mq = decoder->mq;
    context_set copy, *const set = borrow_contexts(decoder, &copy);
    for (unsigned stripe = 0; stripe < decoder->stripes; stripe++) {
        const bytes rows = rows_of_stripe(decoder, stripe);
        bytes x = all(0);
        for (size_t at = first_column(stripe), end = at + decoder->width; at < end; at++, x -= all(0xFF)) {
            const bytes done = decoder->significant[at] | decoder->visited[at];
            const bytes waiting = only(greater(decoder->widths, x), rows & ~done);
            decoder->visited[at] = all(0);
            if (!any(nonzero(waiting)))
                continue;
            top_up(&mq, &decoder->memory);
            column now = open_column(decoder, at);
            clean_column(decoder, &mq, set, &now, waiting);
            close_column(decoder, at, &now, ones);
        }
    }
    decoder->mq = mq;
    return_contexts(decoder, set);
}
