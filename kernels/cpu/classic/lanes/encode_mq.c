/*
 * A round has three parts: the intervals and contexts, then C, both in lanes, and then each lane's bytes.
 *
 * Bytes are closed some steps late, so they see carries sooner than the standard's encoder does. That matters only if
 * the 11 bits under a closing byte are zeros. There, around an FF, and where a pass ends, the steps are replayed.
 */
#include "kernels/cpu/classic/lanes/encode_mq.h"

#include <endian.h>

enum {
    LOAD_STEPS = 16,
    LANE_BITS = 16,                            /* of C, that the lanes keep */
    SURE_BITS = DWT_CLOSING_PLACE - LANE_BITS, /* above those, under a byte that is due */
};

static void load_symbols(bytes symbols[ROUND_STEPS], const uint8_t *base, const uint32_t at[DWT_LANES])
{
    for (size_t step = 0; step < ROUND_STEPS; step += LOAD_STEPS) {
        words pairs[2][LOAD_STEPS / 2];
        FOR_EACH_HALF (half)
            load_words(pairs[half], base + step, at, half);
        UNROLLED
        for (size_t i = 0; i < LOAD_STEPS / 2; i++) {
            symbols[step + 2 * i] = narrow((words[2]){pairs[0][i] & 0xFF, pairs[1][i] & 0xFF});
            symbols[step + 2 * i + 1] = narrow((words[2]){pairs[0][i] >> 8, pairs[1][i] >> 8});
        }
    }
}

/* A symbol is twice its context, plus its decision. */
DWT_INLINE bytes pick_of_4(const bytes *contexts, bytes symbol)
{
    return choose_by_bit(symbol, 2, choose_by_bit(symbol, 1, contexts[3], contexts[2]),
                         choose_by_bit(symbol, 1, contexts[1], contexts[0]));
}

DWT_INLINE bytes pick_context(const bytes *contexts, bytes symbol)
{
    const bytes low = choose_by_bit(symbol, 3, pick_of_4(contexts + 4, symbol), pick_of_4(contexts, symbol));
    const bytes high = choose_by_bit(symbol, 3, pick_of_4(contexts + 12, symbol), pick_of_4(contexts + 8, symbol));
    return choose_by_bit(symbol, 5, pick_of_4(contexts + 16, symbol), choose_by_bit(symbol, 4, high, low));
}

/* ENCODE (T.800 C.2.2) for A and the contexts. It notes what happens to C. */
DWT_INLINE void narrow_interval(const mq_tables *tables, bytes *contexts, words a[2], bytes symbol, mq_step *step)
{
    const mask is_busy = greater(all(NO_SYMBOL), symbol);
    const bytes context = pick_context(contexts, symbol), is_lps = only(is_busy, context ^ shift_up(symbol, 7));
    const mq_estimate estimate = estimate_of(tables, is_busy, context);
    words is_lower[2], tops[2];
    FOR_EACH_HALF (half) {
        const words qe = widen(estimate.qe_low, estimate.qe_high, half), rest = a[half] - qe;
        is_lower[half] = (words)((signed_words)(-excess_words(qe, rest) ^ widen(is_lps, is_lps, half)) >> 15);
        step->addend[half] = qe & ~is_lower[half];
        a[half] = (qe & is_lower[half]) | (rest & ~is_lower[half]);
        tops[half] = rest >> 14;
    }
    const bytes shift = choose_by_bit(narrow(is_lower), 7, estimate.qe_shift, shift_of_rest(tops));
    FOR_EACH_HALF (half)
        step->a[half] = a[half] = shifted(a[half], shift_of(shift, half));
    step->shift = shift;
    const bytes after = moved(context, &estimate, is_lps, shift), twice = symbol & all(0x7E);
    UNROLLED
    for (unsigned i = 0; i < DWT_CONTEXT_UNIFORM; i++)
        contexts[i] = choose(equal(twice, all((uint8_t)(2 * i))), after, contexts[i]);
    forget_loads();
}

static __attribute__((noinline)) void narrow_intervals(mq_lanes *mq, const bytes symbols[ROUND_STEPS])
{
    words a[2] = {mq->a[0], mq->a[1]};
    bytes copy[DWT_COUNT(mq->contexts)];
    UNROLLED
    for (size_t i = 0; i < DWT_COUNT(copy); i++)
        copy[i] = mq->contexts[i];
    for (unsigned i = 0; i < ROUND_STEPS; i++)
        narrow_interval(&mq->tables, HAS_MANY_REGISTERS ? copy : mq->contexts, a, symbols[i], &mq->steps[i]);
    UNROLLED
    for (size_t i = 0; i < DWT_COUNT(copy); i++)
        if (HAS_MANY_REGISTERS)
            mq->contexts[i] = copy[i];
    FOR_EACH_HALF (half)
        mq->a[half] = a[half];
}

static __attribute__((noinline)) void make_records(mq_lanes *mq)
{
    mq_record sum = {.c = {mq->c[0], mq->c[1]}};
    unsigned count = 0;
    for (unsigned i = 0; i < ROUND_STEPS; i++) {
        const mq_step *step = &mq->steps[i];
        if (any(greater(sum.used + step->shift, all(LANE_BITS - 1)))) {
            mq->records[count++] = sum;
            mq->first_steps[count] = (uint8_t)i;
            sum = (mq_record){.c = {sum.c[0], sum.c[1]}};
        }
        sum.used += step->shift;
        FOR_EACH_HALF (half) {
            const words c = sum.c[half] + step->addend[half], shift = shift_of(step->shift, half);
            sum.above[half] = shifted_pair(sum.above[half] - (words)(c < step->addend[half]), c, shift);
            sum.c[half] = shifted(c, shift);
        }
    }
    do {
        mq->records[count++] = sum;
        mq->first_steps[count] = ROUND_STEPS;
        sum = (mq_record){.c = {sum.c[0], sum.c[1]}};
    } while (count % RECORDS_A_SPAN);
    mq->first_steps[0] = 0;
    mq->record_count = count;
    FOR_EACH_HALF (half)
        mq->c[half] = sum.c[half];
}

void DWT_LANES_NAME(dwt_lanes_run_round)(mq_lanes *mq, const uint8_t *base, const uint32_t at[DWT_LANES])
{
    bytes symbols[ROUND_STEPS];
    load_symbols(symbols, base, at);
    narrow_intervals(mq, symbols);
    make_records(mq);
}

static __attribute__((noinline)) void replay_span(const mq_lanes *mq, unsigned lane, unsigned first_record,
                                                  uint32_t done, dwt_mq_writer *saved, pending_marks *pending)
{
    dwt_mq_writer writer = *saved;
    for (unsigned i = mq->first_steps[first_record]; i < mq->first_steps[first_record + RECORDS_A_SPAN]; i++) {
        const mq_step *step = &mq->steps[i];
        dwt_write_step(&writer, word_of(step->addend, lane), step->shift[lane]);
        for (; *pending->ends == done + i + 1; pending->ends++)
            *pending->marks++ = dwt_mark_pass(&writer, word_of(step->a, lane));
    }
    *saved = writer;
}

/* Closes all the bytes that a span makes due, at once. False, with nothing done, if one of them may be 00 or FF. */
DWT_INLINE bool write_span(const mq_record *records, unsigned lane, dwt_mq_writer *writer)
{
    uint64_t top = writer->low >> LANE_BITS;
    int place = (int)writer->place - LANE_BITS;
    UNROLLED
    for (unsigned i = 0; i < RECORDS_A_SPAN; i++) {
        top = (top << records[i].used[lane]) + word_of(records[i].above, lane);
        place += records[i].used[lane];
    }
    if (place >= SURE_BITS) {
        const unsigned closing = (unsigned)(place - SURE_BITS) / 8 + 1;
        const uint64_t from_open = top << (56 - place), low_bits = UINT64_MAX / 0xFF * 0x7F;
        const uint64_t is_uniform = ~(((from_open ^ from_open >> 1) & low_bits) + low_bits) & ~low_bits;
        if (__builtin_expect((is_uniform >> (56 - 8 * closing) | top >> place >> 8) != 0, 0))
            return false;
        const uint64_t stored = htobe64(from_open);
        memcpy(writer->bytes + writer->open, &stored, sizeof stored);
        writer->open += closing;
        place -= 8 * (int)closing;
        top &= ((uint64_t)1 << (place + 8)) - 1;
    }
    writer->low = top << LANE_BITS | word_of(records[RECORDS_A_SPAN - 1].c, lane);
    writer->place = (uint32_t)(place + LANE_BITS);
    return true;
}

void DWT_LANES_NAME(dwt_lanes_write_round)(const mq_lanes *mq, unsigned lane, uint32_t done, dwt_mq_writer *writer,
                                           pending_marks *pending)
{
    dwt_mq_writer own = *writer;
    for (unsigned first = 0; first < mq->record_count; first += RECORDS_A_SPAN) {
        const bool ends_pass = *pending->ends <= done + mq->first_steps[first + RECORDS_A_SPAN];
        if (ends_pass || !write_span(&mq->records[first], lane, &own)) {
            *writer = own;
            replay_span(mq, lane, first, done, writer, pending);
            own = *writer;
        }
    }
    *writer = own;
}
