/*
 * What the coding passes keep in shared memory: each lane's contexts, and the tables of kernels/common/classic/tables.h
 * laid out so that one dot product of bytes gives an entry's address. That instruction runs on the multiplier, while
 * shifts and logic share the pipe that bounds the passes.
 */
#ifndef DWT_KERNELS_CUDA_CLASSIC_DECODE_SHARED_CUH
#define DWT_KERNELS_CUDA_CLASSIC_DECODE_SHARED_CUH

#include "kernels/cuda/classic/decode.h"
#include "kernels/cuda/classic/opaque.cuh"

enum {
    PASS_THREADS = 128,
    CONTEXT_STRIDE = PASS_THREADS * sizeof(uint32_t), /* so that each lane has a bank to itself */
    ESTIMATES = DWT_MQ_MPS_ESTIMATE + DWT_RAW_STATE + 1,

    ESTIMATE_SHIFT = 24, /* here a context's estimate is the top byte of its word */
    ESTIMATE_WEIGHTS = sizeof(dwt_mq_successors) << ESTIMATE_SHIFT,

    /* For the two bytes of a neighbourhood. No flags meet, even where a sign makes a straight one count twice. */
    NEIGHBOUR_WEIGHTS = 0x0102,
    ZERO_MAP_BYTES = 256,
    SIGN_MAP_BYTES = 2 * (2 * (DWT_NEIGHBOURHOOD_STRAIGHT & 0xFF) + (DWT_NEIGHBOURHOOD_STRAIGHT >> 8)) + 1,
};

typedef struct pass_memory {
    dwt_mq_successors successors[ESTIMATES];
    uint32_t initial_contexts[DWT_CONTEXT_RAW + 1];
    uint8_t zero_maps[DWT_RAW_BAND + 1][ZERO_MAP_BYTES];
    int8_t sign_maps[2][SIGN_MAP_BYTES]; /* MQ, then raw. A context is negated if its decision is the inverse sign. */
    /* By a sample's place: the later ones that are touched if it becomes significant, in either kind of pass. */
    uint32_t later_neighbours[DWT_CELL_BITS], up_to_next_column[DWT_CELL_BITS];
    uint32_t contexts[DWT_CONTEXT_RAW + 1][PASS_THREADS];
} pass_memory;

DWT_DEVICE pass_memory *shared_memory(void)
{
    __shared__ pass_memory memory;
    return &memory;
}

/* Unlike a pointer, it can be the sum in a dot product. */
typedef uint32_t shared_address;

DWT_DEVICE shared_address address_of(const void *place)
{
#ifdef __CUDA_ARCH__
    return (shared_address)__cvta_generic_to_shared(place);
#else
    return (shared_address)((const uint8_t *)place - (const uint8_t *)shared_memory());
#endif
}

template <typename T> DWT_DEVICE T *shared_at(shared_address address)
{
#ifdef __CUDA_ARCH__
    return (T *)__cvta_shared_to_generic(address);
#else
    return (T *)((uint8_t *)shared_memory() + address);
#endif
}

typedef struct shared_table {
    shared_address start;
    uint32_t weights;
} shared_table;

template <typename T> DWT_DEVICE T *entry_of(shared_table table, uint32_t key)
{
    return shared_at<T>(__dp4a(key, table.weights, table.start));
}

/* From the form of kernels/common/classic/mq.h. */
DWT_DEVICE uint32_t lane_word(uint32_t word)
{
    return word / dwt_mq_pack(1, 0, 0) << ESTIMATE_SHIFT | (word & 0xFFFF);
}

DWT_DEVICE bool mps_of(uint32_t word)
{
    return word >= DWT_MQ_MPS_ESTIMATE << ESTIMATE_SHIFT;
}

DWT_DEVICE uint8_t *zero_entry_of(shared_table map, uint32_t significant)
{
    return entry_of<uint8_t>(map, significant & DWT_NEIGHBOURHOOD_AROUND);
}

DWT_DEVICE int8_t *sign_entry_of(shared_table map, uint32_t significant, uint32_t negative)
{
    map.start = __dp4a(significant & DWT_NEIGHBOURHOOD_STRAIGHT, map.weights, map.start);
    return entry_of<int8_t>(map, negative & DWT_NEIGHBOURHOOD_STRAIGHT);
}

/* Spreads the bits of `value` over the ones of `mask`. */
DWT_DEVICE uint32_t deposit(uint32_t value, uint32_t mask)
{
    uint32_t spread = 0;
#pragma unroll
    for (; mask; mask &= mask - 1, value >>= 1)
        spread |= (value & 1) * (mask & (0 - mask));
    return spread;
}

/* The shift that brings the nth sample of a cell to the centre of a neighbourhood. */
DWT_DEVICE unsigned place_of(unsigned sample)
{
    return sample + __funnelshift_r(sample & ~3u, 0, 1);
}

DWT_DEVICE void load_estimates(pass_memory *memory, const dwt_classic_tables *tables)
{
    static_assert(ESTIMATES <= PASS_THREADS, "a thread copies one estimate");
    if (threadIdx.x < ESTIMATES) {
        const dwt_mq_successors next = tables->successors[threadIdx.x];
        memory->successors[threadIdx.x] = dwt_mq_successors{lane_word(next.after_mps), lane_word(next.after_lps)};
    }
    if (threadIdx.x <= DWT_CONTEXT_RAW)
        memory->initial_contexts[threadIdx.x] = lane_word(tables->initial_contexts[threadIdx.x]);
}

DWT_DEVICE void fill_reaches(pass_memory *memory)
{
    if (threadIdx.x < DWT_CELL_SAMPLES) {
        /* Each byte of the constants serves one row. */
        const unsigned sample = threadIdx.x, row = sample % DWT_STRIPE_ROWS;
        memory->later_neighbours[place_of(sample)] = (0x183A3A32u >> 8 * row & 0xFF) << sample;
        memory->up_to_next_column[place_of(sample)] = (0x1E3E7EFEu >> 8 * row & 0xFF) << sample;
    }
}

DWT_DEVICE void load_maps(pass_memory *memory, const dwt_classic_tables *tables)
{
    for (unsigned flags = threadIdx.x; flags <= UINT8_MAX; flags += PASS_THREADS) {
        const uint32_t around = deposit(flags, DWT_NEIGHBOURHOOD_AROUND);
        for (unsigned band = 0; band <= DWT_RAW_BAND; band++)
            *zero_entry_of({address_of(memory->zero_maps[band]), NEIGHBOUR_WEIGHTS}, around) =
                __ldg(&tables->zero_contexts[band][dwt_zero_index(around)]);

        const uint32_t significant = deposit(flags, DWT_NEIGHBOURHOOD_STRAIGHT);
        const uint32_t negative = deposit(flags >> 4, DWT_NEIGHBOURHOOD_STRAIGHT);
        for (unsigned is_raw = 0; is_raw < 2 && !(negative & ~significant); is_raw++) {
            const int entry = __ldg(&tables->sign_contexts[is_raw][dwt_sign_index(significant, negative)]);
            *sign_entry_of({address_of(memory->sign_maps[is_raw]), NEIGHBOUR_WEIGHTS}, significant, negative) =
                (int8_t)(entry % 2 ? -(entry / 2) : entry / 2);
        }
    }
}

/* For a whole thread block. */
DWT_DEVICE void load_tables(const dwt_classic_tables *tables)
{
    load_estimates(shared_memory(), tables);
    load_maps(shared_memory(), tables);
    fill_reaches(shared_memory());
    __syncthreads();
}

#endif
