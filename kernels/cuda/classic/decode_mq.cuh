/*
 * One lane's MQ decoder, without branches, over the words of an unstuffed segment.
 *
 * A and C are aligned to the top of 32 bits. A decision looks at the top 16 and shifts out at most 15, so two may pass
 * before C is topped up. It is topped up from a reserve of 64 bits in registers, which lasts for most cells. So no
 * inner loop touches global memory, where one lane's cache miss would stall the whole warp.
 */
#ifndef DWT_KERNELS_CUDA_CLASSIC_DECODE_MQ_CUH
#define DWT_KERNELS_CUDA_CLASSIC_DECODE_MQ_CUH

#include "kernels/cuda/classic/decode.h"
#include "kernels/cuda/classic/opaque.cuh"

typedef struct mq_decoder {
    uint32_t a, c;
    unsigned owed;  /* the bits shifted out since C was topped up */
    unsigned taken; /* those that C has had from the reserve */
    uint64_t reserve;
    uint32_t position;  /* of the next reserve in the segment */
    uint32_t loaded[3]; /* the words that hold it */
    const uint32_t *words;
    uint32_t ones; /* the first of the words of ones, which stand for all that follow */
} mq_decoder;

/* One instruction, where __clz() takes two. The result for 0 means nothing. */
DWT_DEVICE unsigned leading_zeros(uint32_t value)
{
#ifdef __CUDA_ARCH__
    unsigned zeros;
    asm("bfind.shiftamt.u32 %0, %1;" : "=r"(zeros) : "r"(value));
    return zeros;
#else
    return __clz(value);
#endif
}

DWT_DEVICE void load_words(mq_decoder *mq)
{
    const uint32_t *words = mq->words + min(mq->position / 32, mq->ones);
#pragma unroll
    for (unsigned i = 0; i < DWT_CLASSIC_ONES_WORDS; i++)
        mq->loaded[i] = __ldg(words + i);
}

DWT_DEVICE mq_decoder start_segment(const uint32_t *header)
{
    mq_decoder mq = {};
    mq.words = header + 1;
    mq.ones = *header / 32 + 1;
    mq.a = 1u << 31;
    mq.c = mq.words[0] >> 1;
    mq.position = 31;
    load_words(&mq);
    return mq;
}

/* Decisions are made between this and close_reserve(). */
DWT_DEVICE void open_reserve(mq_decoder *mq)
{
    mq->reserve = (uint64_t)__funnelshift_l(mq->loaded[1], mq->loaded[0], mq->position) << 32 |
                  __funnelshift_l(mq->loaded[2], mq->loaded[1], mq->position);
    mq->taken = 0;
}

/* Whether it can pay what is owed, and then for one more decision. */
DWT_DEVICE bool reserve_lasts(const mq_decoder *mq)
{
    return mq->taken + mq->owed <= 48;
}

DWT_DEVICE void top_up(mq_decoder *mq)
{
    mq->c += __funnelshift_l((uint32_t)(mq->reserve << mq->taken >> 32), 0, mq->owed);
    mq->taken += mq->owed;
    mq->owed = 0;
}

/* The words arrive while the lane turns to its next cell. */
DWT_DEVICE void close_reserve(mq_decoder *mq)
{
    mq->position += mq->taken;
    load_words(mq);
}

/* Closes it, and opens the next if there is more to decode. Returns whether there is. */
DWT_DEVICE bool renew_reserve(mq_decoder *mq, bool has_more)
{
    close_reserve(mq);
    if (has_more)
        open_reserve(mq);
    return has_more;
}

/* Whether the bits that decide include any from beyond the segment. The reserve must be closed. */
DWT_DEVICE bool is_past_end(const mq_decoder *mq)
{
    return mq->position + mq->owed - 16 > mq->words[-1];
}

/* A decision that is not `wanted` (0, not 1) has Qe = 0, which changes nothing. */
DWT_DEVICE bool decide(mq_decoder *mq, const dwt_classic_tables *tables, uint32_t *context, uint32_t wanted = 1)
{
    const uint32_t word = *context;
    const dwt_mq_successors next = dwt_mq_successors_of(tables, word);
    const uint32_t qe = word * (wanted << 16), rest = mq->a - qe;
    const bool is_lower = mq->c < qe, is_lps = is_lower != (rest < qe);
    const uint32_t a = is_lower ? qe : rest;
    const unsigned shift = leading_zeros(a);
    mq->a = a << shift;
    mq->c = min(mq->c, mq->c - qe) << shift; /* the difference wraps if C is lower */
    mq->owed += shift;
    *context = is_lps ? next.after_lps : (int32_t)rest < 0 ? word : next.after_mps;
    return is_lps != dwt_mq_mps(word);
}

/* Takes `count` decisions at once, if all are zeros that leave the context as it is. C need not be topped up. */
DWT_DEVICE bool skip_zeros(mq_decoder *mq, uint32_t context, unsigned count)
{
    const uint32_t width = (context & 0xFFFF) * count;
    if (width > min(mq->a - (1u << 31), mq->c) >> 16 || dwt_mq_mps(context))
        return false;
    mq->a -= width << 16;
    mq->c -= width << 16;
    return true;
}

/* A few decisions in the context that never adapts, where each shifts out at most two bits. High bit first. */
template <unsigned BITS> DWT_DEVICE unsigned decide_uniform(mq_decoder *mq, const dwt_classic_tables *tables)
{
    unsigned value = 0;
    top_up(mq);
#pragma unroll
    for (unsigned bit = 0; bit < BITS; bit++) {
        uint32_t uniform = dwt_mq_word(dwt_mq_initial_state(DWT_CONTEXT_UNIFORM), 0);
        value = 2 * value + decide(mq, tables, &uniform);
    }
    return value;
}

#endif
