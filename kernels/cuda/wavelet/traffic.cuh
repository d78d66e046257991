/*
 * Moving runs between global memory and lanes. Memory is at its fastest, whatever the alignment, when neighbouring
 * lanes move neighbouring units, so a run that is longer than a unit passes through shared memory. Fetches always do:
 * they go to a ring there two turns before they are needed, which hides their latency and takes no registers.
 *
 * An address is that of this lane's run, and a range counts from lane 0's. No unit outside the range is touched, and
 * what is not fetched has no meaning. All lanes take part in everything here.
 */
#ifndef DWT_KERNELS_CUDA_WAVELET_TRAFFIC_CUH
#define DWT_KERNELS_CUDA_WAVELET_TRAFFIC_CUH

#include <cuda_pipeline.h>

#include "kernels/cuda/wavelet/runs.cuh"

constexpr int MOST_RUN_BYTES = 32;

template <typename Element, int LENGTH> struct alignas(16) warp_runs {
    run<Element, LENGTH> lanes[DWT_WARP];
};

template <int WORDS> using unit = run<uint32_t, WORDS>;

/*
 * Left to itself the compiler gives each access that a lane may skip a branch, with the address's arithmetic behind
 * it, and the loops then take twice the instructions.
 */
#define GUARDED(access) "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p " access "; }"

template <int WORDS> DWT_DEVICE void fetch_unit(bool wanted, unit<WORDS> *to, uintptr_t from)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    const uint32_t shared = (uint32_t)__cvta_generic_to_shared(to);
    if constexpr (WORDS == 4)
        asm volatile(GUARDED("cp.async.cg.shared.global [%1], [%2], 16")::"r"((int)wanted), "r"(shared), "l"(from)
                     : "memory");
    else
        asm volatile(GUARDED("cp.async.ca.shared.global [%1], [%2], %3")::"r"((int)wanted), "r"(shared), "l"(from),
                     "n"(4 * WORDS)
                     : "memory");
#else
    if (wanted)
        __pipeline_memcpy_async(to, (const void *)from, sizeof *to);
#endif
}

template <int WORDS> DWT_DEVICE void store_unit(bool wanted, uintptr_t to, unit<WORDS> value)
{
#ifdef __CUDA_ARCH__
    const uint32_t *words = value.words;
    if constexpr (WORDS == 4)
        asm volatile(GUARDED("st.global.v4.b32 [%1], {%2, %3, %4, %5}")::"r"((int)wanted), "l"(to), "r"(words[0]),
                     "r"(words[1]), "r"(words[2]), "r"(words[3]));
    else if constexpr (WORDS == 2)
        asm volatile(GUARDED("st.global.v2.b32 [%1], {%2, %3}")::"r"((int)wanted), "l"(to), "r"(words[0]),
                     "r"(words[1]));
    else
        asm volatile(GUARDED("st.global.b32 [%1], %2")::"r"((int)wanted), "l"(to), "r"(words[0]));
#else
    if (wanted)
        *(unit<WORDS> *)to = value;
#endif
}

#undef GUARDED

/* Calls move(index, address) for this lane's share of the units in a warp's runs. */
template <int WORDS, typename Run, typename Move> DWT_DEVICE void each_unit(uintptr_t address, Move move)
{
    address -= lane_index() * (sizeof(Run) - sizeof(unit<WORDS>));
#pragma unroll
    for (int first = 0; first < DWT_WARP * Run::WORDS / WORDS; first += DWT_WARP)
        move(first + lane_index(), address + first * sizeof(unit<WORDS>));
}

template <int WORDS, typename Element, int LENGTH>
DWT_DEVICE void fetch_units(bool wanted, warp_runs<Element, LENGTH> &to, uintptr_t from, range units)
{
    each_unit<WORDS, run<Element, LENGTH>>(from, [&](int index, uintptr_t address) {
        fetch_unit(wanted & holds(units, index), (unit<WORDS> *)&to + index, address);
    });
}

DWT_DEVICE void *warp_stage()
{
    __shared__ warp_runs<uint8_t, MOST_RUN_BYTES> stages[DWT_LIFT_WARPS];
    return &stages[threadIdx.x / DWT_WARP];
}

/* Puts the warp's runs end to end in shared memory. They stay until the lanes next come here. */
template <typename Unit, typename Run> DWT_DEVICE const Unit *stage_runs(const Run &packed)
{
    static_assert(sizeof(Run) <= MOST_RUN_BYTES, "the stage holds a warp's runs");
    Run *stage = (Run *)warp_stage();
    __syncwarp();
    stage[lane_index()] = packed;
    __syncwarp();
    return (const Unit *)stage;
}

template <int WORDS, typename Run>
DWT_DEVICE void store_units(bool wanted, const Run &packed, uintptr_t to, range units)
{
    if constexpr (Run::WORDS == WORDS) {
        store_unit(wanted & holds(units, lane_index()), to,
                   pack_run<uint32_t, WORDS>([&](int i) { return (int32_t)packed.words[i]; }));
    } else {
        const unit<WORDS> *staged = stage_runs<unit<WORDS>>(packed);
        each_unit<WORDS, Run>(to, [&](int index, uintptr_t address) {
            store_unit(wanted & holds(units, index), address, staged[index]);
        });
    }
}

template <typename Run> DWT_DEVICE void store_bytes(bool wanted, const Run &packed, uintptr_t to, range bytes)
{
    const uint8_t *staged = stage_runs<uint8_t>(packed);
#pragma unroll 1
    for (int at = bytes.first + lane_index(); wanted && at <= bytes.last; at += DWT_WARP)
        ((uint8_t *)(to - lane_index() * sizeof packed))[at] = staged[at];
}

/* Coefficients move in the widest units there are, or, if they are UNALIGNED, one at a time. */
template <bool UNALIGNED, typename Run> constexpr int UNIT_WORDS = UNALIGNED ? 1 : alignof(Run) / 4;

/* The units that hold any of these elements. */
template <int WORDS, typename Element> DWT_DEVICE range units_of(range elements)
{
    constexpr unsigned IN_UNIT = 4 * WORDS / sizeof(Element);
    elements.first = max(elements.first, 0);
    return {(int)(elements.first / IN_UNIT), elements.last < elements.first ? -1 : (int)(elements.last / IN_UNIT)};
}

template <bool UNALIGNED, typename Element, int LENGTH>
DWT_DEVICE void fetch_runs(bool wanted, warp_runs<Element, LENGTH> &to, uintptr_t from, range elements)
{
    constexpr int WORDS = UNIT_WORDS<UNALIGNED, run<Element, LENGTH>>;
    fetch_units<WORDS>(wanted, to, from, units_of<WORDS, Element>(elements));
}

template <bool UNALIGNED, typename Element, int LENGTH>
DWT_DEVICE void store_run(bool wanted, const run<Element, LENGTH> &packed, uintptr_t to, range elements)
{
    constexpr int WORDS = UNIT_WORDS<UNALIGNED, run<Element, LENGTH>>;
    store_units<WORDS>(wanted, packed, to, units_of<WORDS, Element>(elements));
}

/*
 * The loop of every lifting kernel, over every other y in `turns`. fetch(slot, y) starts the fetches for a turn, and is
 * called for some past the last. take(slot, y) returns what came, in registers, and use(taken, y) does the rest.
 */
template <typename Slot, typename Fetch, typename Take, typename Use>
DWT_DEVICE void each_turn(range turns, Fetch fetch, Take take, Use use)
{
    constexpr int SLOTS = 2; /* more were no faster */
    __shared__ Slot rings[DWT_LIFT_WARPS][SLOTS];
    static_assert(sizeof rings + DWT_LIFT_THREADS * MOST_RUN_BYTES <= DWT_LIFT_SHARED_BYTES, "the plan knows the most");
    Slot *ring = rings[threadIdx.x / DWT_WARP];
    await_inputs();
#pragma unroll 1
    for (int slot = 0; slot < SLOTS; slot++) {
        fetch(ring[slot], turns.first + 2 * slot);
        __pipeline_commit();
    }
#pragma unroll 1
    for (int y = turns.first, slot = 0; y <= turns.last; y += 2, slot = (slot + 1) % (unsigned)SLOTS) {
        __pipeline_wait_prior(SLOTS - 1);
        __syncwarp();
        auto taken = take(ring[slot], y);
        __syncwarp();
        fetch(ring[slot], y + 2 * SLOTS);
        __pipeline_commit();
        use(taken, y);
    }
}

#endif
