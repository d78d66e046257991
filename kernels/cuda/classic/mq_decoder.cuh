/*
 * One lane's MQ decoder, without branches, over the words of an unstuffed segment.
 *
 * A and C are aligned to the top of 32 bits. A decision looks at the top 16 and shifts out at most 15, so two may pass
 * before C is topped up.
 */
#ifndef DWT_KERNELS_CUDA_CLASSIC_MQ_DECODER_CUH
#define DWT_KERNELS_CUDA_CLASSIC_MQ_DECODER_CUH

#include "kernels/common/classic/tables.h"
#include "kernels/cuda/warp.cuh"

typedef struct mq_decoder {
    uint32_t a, c;
    unsigned owed;        /* the bits shifted out since C was topped up */
    uint32_t position;    /* of the next bit for C */
    uint32_t word, after; /* the word that holds that bit, and the next */
    const uint32_t *words;
    uint32_t last; /* a word of ones, which stands for all that follow */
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

DWT_DEVICE mq_decoder start_segment(const uint32_t *header)
{
    const uint32_t *words = header + 1;
    return mq_decoder{1u << 31, words[0] >> 1, 0, 31, words[0], words[1], words, *header / 32 + 1};
}

DWT_DEVICE void top_up(mq_decoder *mq)
{
    mq->c |= __funnelshift_l(__funnelshift_l(mq->after, mq->word, mq->position), 0, mq->owed);
    const uint32_t position = mq->position + mq->owed;
    if ((position ^ mq->position) & 32) {
        mq->word = mq->after;
        mq->after = __ldg(mq->words + min(position / 32 + 1, mq->last));
    }
    mq->position = position;
    mq->owed = 0;
}

/* One lane's cache miss stalls the whole warp, so each asks early for the sector that it will need next. */
DWT_DEVICE void prefetch_words([[maybe_unused]] const mq_decoder *mq)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L1 [%0];" ::"l"(mq->words + min(mq->position / 32 + 8, mq->last)));
#endif
}

/* Whether the bits that decide include any from beyond the segment. C must be topped up. */
DWT_DEVICE bool is_past_end(const mq_decoder *mq)
{
    return mq->position - 16 > mq->words[-1];
}

/* A decision that is not `wanted` has Qe = 0, which changes nothing. */
DWT_DEVICE bool decide(mq_decoder *mq, const dwt_classic_tables *tables, uint32_t *context, bool wanted = true)
{
    const uint32_t word = *context;
    const dwt_mq_successors next = dwt_mq_successors_of(tables, word);
    const uint32_t qe = wanted ? word << 16 : 0, rest = mq->a - qe;
    const bool is_lower = mq->c < qe, is_lps = is_lower != (rest < qe);
    const uint32_t a = is_lower ? qe : rest;
    const unsigned shift = leading_zeros(a);
    mq->a = a << shift;
    mq->c = min(mq->c, mq->c - qe) << shift; /* the difference wraps if C is lower */
    mq->owed += shift;
    *context = is_lps ? next.after_lps : (int32_t)rest < 0 ? word : next.after_mps;
    return is_lps != dwt_mq_mps(word);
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
