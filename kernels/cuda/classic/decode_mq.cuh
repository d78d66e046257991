/*
 * One lane's MQ decoder, without branches, over the words of an unstuffed segment.
 *
 * A and C are aligned to the top of 32 bits. A decision looks at the top 16 and shifts out at most 15, so two may pass
 * before C is topped up. It is topped up from a reserve of 64 bits in registers, which lasts for most cells, and
 * whose words are fetched a cell ahead. So nothing waits for global memory, where one lane's cache miss would stall the
 * whole warp.
 */
#ifndef DWT_KERNELS_CUDA_CLASSIC_DECODE_MQ_CUH
#define DWT_KERNELS_CUDA_CLASSIC_DECODE_MQ_CUH

#include "kernels/cuda/classic/decode_shared.cuh"

enum {
    RESERVE_BITS = 64,
    HELD_WORDS = RESERVE_BITS / 32 + 1,
    SPARE_BITS = 16, /* of C, below those that a decision looks at */
};

typedef struct mq_decoder {
    uint32_t a, c;
    unsigned owed;  /* the bits shifted out since C was topped up */
    unsigned taken; /* those that C has had from the reserve */
    uint64_t reserve;
    uint32_t position; /* of the reserve in the segment */
    /* The words that hold it, and those that the next reserve may need too. */
    uint32_t loaded[HELD_WORDS + DWT_CLASSIC_ONES_WORDS];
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

DWT_DEVICE mq_decoder start_segment(const uint32_t *header)
{
    mq_decoder mq = {};
    mq.words = header + 1;
    mq.ones = *header / 32 + 1;
#pragma unroll
    for (unsigned i = 0; i < HELD_WORDS; i++)
        mq.loaded[i] = __ldg(mq.words + i);
    mq.a = 1u << 31;
    mq.c = mq.loaded[0] >> 1;
    mq.position = 31;
    return mq;
}

/* Comes before a segment's first decision too. The words that it asks for are not needed until the next call. */
DWT_DEVICE void renew_reserve(mq_decoder *mq)
{
    const unsigned passed = mq->position % 32 + mq->taken;
#pragma unroll
    for (unsigned i = 0; i < HELD_WORDS; i++) {
        const uint32_t near = opaque(passed < 32 ? mq->loaded[i] : mq->loaded[i + 1]);
        mq->loaded[i] = passed < 64 ? near : mq->loaded[i + 2];
    }
    mq->position += mq->taken;
    mq->taken = 0;
    mq->reserve = (uint64_t)__funnelshift_l(mq->loaded[1], mq->loaded[0], mq->position) << 32 |
                  __funnelshift_l(mq->loaded[2], mq->loaded[1], mq->position);

    const uint32_t *ahead = mq->words + min(mq->position / 32 + HELD_WORDS, mq->ones);
#pragma unroll
    for (unsigned i = 0; i < DWT_CLASSIC_ONES_WORDS; i++)
        mq->loaded[HELD_WORDS + i] = __ldg(ahead + i);
}

/* Whether it can pay what is owed, and then `more` bits. */
DWT_DEVICE bool reserve_lasts(const mq_decoder *mq, unsigned more = 0)
{
    return mq->taken + mq->owed < RESERVE_BITS - more;
}

DWT_DEVICE void top_up(mq_decoder *mq)
{
    mq->c += __funnelshift_l((uint32_t)(mq->reserve << mq->taken >> 32), 0, mq->owed);
    mq->taken += mq->owed;
    mq->owed = 0;
}

/* Whether the bits that decide include any from beyond the segment. */
DWT_DEVICE bool is_past_end(const mq_decoder *mq)
{
    return mq->position + mq->taken + mq->owed - SPARE_BITS > mq->words[-1];
}

/* A decision that is not `wanted` (0, not 1) has Qe = 0, which changes nothing. */
DWT_DEVICE bool decide(mq_decoder *mq, shared_table successors, uint32_t *context, uint32_t wanted = 1)
{
    const uint32_t word = *context;
    const dwt_mq_successors next = *entry_of<dwt_mq_successors>(successors, word);
    const uint32_t qe = word * (wanted << 16), rest = mq->a - qe;
    const bool is_lower = mq->c < qe, is_lps = is_lower != (rest < qe);
    const uint32_t a = is_lower ? qe : rest;
    const unsigned shift = leading_zeros(a);
    mq->a = a << shift;
    mq->c = min(mq->c, mq->c - qe) << shift; /* the difference wraps if C is lower */
    mq->owed += shift;
    *context = is_lps ? next.after_lps : (int32_t)rest < 0 ? word : next.after_mps;
    return is_lps != mps_of(word);
}

/* Takes `count` decisions at once, if all are zeros that leave the context as it is. C need not be topped up. */
DWT_DEVICE bool skip_zeros(mq_decoder *mq, uint32_t context, unsigned count)
{
    const uint32_t width = (context & 0xFFFF) * count;
    if (width > min(mq->a - (1u << 31), mq->c) >> 16 || mps_of(context))
        return false;
    mq->a -= width << 16;
    mq->c -= width << 16;
    return true;
}

/* A few decisions in the context that never adapts, where each shifts out at most two bits. High bit first. */
template <unsigned BITS> DWT_DEVICE unsigned decide_uniform(mq_decoder *mq, shared_table successors)
{
    unsigned value = 0;
    top_up(mq);
#pragma unroll
    for (unsigned bit = 0; bit < BITS; bit++) {
        uint32_t uniform = lane_word(dwt_mq_word(dwt_mq_initial_state(DWT_CONTEXT_UNIFORM), 0));
        value = 2 * value + decide(mq, successors, &uniform);
    }
    return value;
}

#endif
