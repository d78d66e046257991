/* Bit strings in 32-bit words, the first bit lowest, and the stuffing rules for four bytes at once. */
#ifndef DWT_KERNELS_CUDA_HT_BITS_CUH
#define DWT_KERNELS_CUDA_HT_BITS_CUH

#include "kernels/cuda/ht/ht.h"
#include "kernels/cuda/warp.cuh"

#define EACH_HALF 0x00010001u

/* Bytes of a stream fill from bit 0, except in MEL. VLC runs backward through memory, with its own stuffing rule. */
enum stream_kind {
    MAGSGN,
    MEL,
    VLC
};

/* -1 for 0. */
DWT_DEVICE int highest_bit(uint32_t value)
{
#ifdef __CUDA_ARCH__
    asm("bfind.u32 %0, %0;" : "+r"(value));
    return (int)value;
#else
    return (int)dwt_bit_length(value) - 1;
#endif
}

/* A word of `count` ones, for any count. */
DWT_DEVICE uint32_t low_ones(int count)
{
    return __funnelshift_lc(~0u, 0, max(count, 0));
}

/* The lowest count % 32 bits. */
DWT_DEVICE uint32_t low_bits(uint32_t value, uint32_t count)
{
#ifdef __CUDA_ARCH__
    asm("szext.wrap.u32 %0, %0, %1;" : "+r"(value) : "r"(count));
    return value;
#else
    return value & ((1u << count % 32) - 1);
#endif
}

/* Shifts by count % 32, so a count needs no mask. */
DWT_DEVICE uint32_t drop_bits(uint32_t value, uint32_t count)
{
    return __funnelshift_r(value, 0, count);
}

/* Slides the lowest count % 32 of `bits` in at the top of `window`. Neither argument needs a mask. */
DWT_DEVICE uint32_t slide_in(uint32_t window, uint32_t bits, uint32_t count)
{
    return __funnelshift_r(window, bits, count);
}

/* The count % 32 bits that were slid into `window`, brought down to bit 0 and followed by `rest`. */
DWT_DEVICE uint32_t slid_bits_then(uint32_t window, uint32_t count, uint32_t rest)
{
    return __funnelshift_l(window, rest, count);
}

DWT_DEVICE uint32_t byte_of(uint32_t word, unsigned n)
{
    return __byte_perm(word, 0, 0x4440 + n);
}

DWT_DEVICE uint32_t sum_of_bytes(uint32_t word)
{
    return __dp4a(word, 0x01010101u, 0u);
}

DWT_DEVICE uint32_t reverse_bytes(uint32_t word)
{
    return __byte_perm(word, 0, 0x0123);
}

DWT_DEVICE uint32_t or_of_halves(uint32_t word)
{
    return (word | word >> 16) & 0xFFFF;
}

/* For samples packed in pairs: what lies just outside a word, between the words to its left and right. */
DWT_DEVICE uint32_t flanking_halves(uint32_t left, uint32_t right)
{
    return __byte_perm(left, right, 0x5432);
}

/* The exponent predictor, from a quad's significant samples and the OR of 2 and the four values above it. */
DWT_DEVICE int kappa_of(uint32_t significant, uint32_t above)
{
    return highest_bit(significant & (significant - 1) ? above : 2);
}

/* Cuts the pieces that it is given into words. */
struct word_packer {
    uint32_t window; /* the last 32 bits */
    uint32_t position;
};

/*
 * Takes up to 32 bits, with anything above them. Returns the word in which they start: it is final if the position has
 * moved on to the next.
 */
DWT_DEVICE uint32_t pack_bits(word_packer *packer, uint32_t bits, uint32_t count)
{
    const uint32_t word = slid_bits_then(packer->window, packer->position, bits);
    packer->window = __funnelshift_rc(packer->window, bits, count);
    packer->position += count;
    return word;
}

/* Where the compiler would spend an instruction on scaling an index, the hot loops keep offsets in bytes. */
template <typename T> DWT_DEVICE T *at_byte(T *array, uint32_t offset)
{
    return (T *)((char *)array + offset);
}

/* The bits of `word` that stuffing takes, as dwt_ht_forward_width() and dwt_ht_backward_width() decide. */
template <stream_kind KIND> DWT_DEVICE uint32_t stuffed_bits(uint32_t word_before, uint32_t word)
{
    const uint32_t previous = __funnelshift_l(word_before, word, 8), low = 0x7F7F7F7F, high = 0x80808080;
    if (KIND == VLC)
        return ((previous & low) + 0x70707070) & previous & ((word & low) + 0x01010101) & high;
    const uint32_t after_ff = ((previous & low) + 0x01010101) & previous & high;
    return KIND == MEL ? after_ff >> 7 : after_ff;
}

/* The value of the lane below; for lane 0 of each WIDTH, what the highest lane gave as `value` the time before. */
template <unsigned WIDTH> DWT_DEVICE uint32_t from_lane_below(uint32_t value, uint32_t value_before)
{
    const unsigned lane = threadIdx.x % WIDTH;
    return __shfl_sync(DWT_ALL_LANES, lane == WIDTH - 1 ? value_before : value, (int)(lane + WIDTH - 1), WIDTH);
}

/* By a whole thread block of THREADS, which must then synchronise. */
template <unsigned THREADS, typename Table> DWT_DEVICE void copy_table(Table *to, const Table *from)
{
#pragma unroll
    for (unsigned start = 0; start < sizeof(Table) / sizeof(uint4); start += THREADS)
        if (start + threadIdx.x < sizeof(Table) / sizeof(uint4))
            ((uint4 *)to)[start + threadIdx.x] = __ldg((const uint4 *)from + start + threadIdx.x);
}

#endif
