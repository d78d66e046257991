/*
 * Moving runs between global memory and lanes. Memory is at its fastest, whatever the alignment, when neighbouring
 * lanes move neighbouring units, so a run that is longer than a unit passes through shared memory. Fetches always do:
 * they go to a ring there two or three turns before they are needed, which hides their latency and takes no registers.
 *
 * An address is that of this lane's run, and a range counts from lane 0's. A lane's `share` of a range has a bit for
 * each unit that it may move. No unit outside the range is touched, and what is not fetched has no meaning. All lanes
 * take part in everything here.
 */
#ifndef DWT_KERNELS_CUDA_WAVELET_TRAFFIC_CUH
#define DWT_KERNELS_CUDA_WAVELET_TRAFFIC_CUH

#include <cuda_pipeline.h>
#include <type_traits>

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

DWT_DEVICE void prefetch_line([[maybe_unused]] uintptr_t address)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/* For a lane that moves COUNT units, `step` apart. */
template <int COUNT> DWT_DEVICE uint32_t share_of(range units, int first = lane_index(), int step = DWT_WARP)
{
    uint32_t share = 0;
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        share |= (uint32_t)holds(units, first + i * step) << i;
    return share;
}

/* Short of registers, the compiler would work shares out anew in every turn. It cannot see through a shuffle. */
DWT_DEVICE uint32_t once_only(uint32_t shares)
{
    return __shfl_sync(DWT_ALL_LANES, shares, lane_index());
}

/* Calls move(is_shared, index, address) for this lane's units in a warp's runs. */
template <int WORDS, typename Run, typename Move>
DWT_DEVICE void each_unit(uint32_t share, uintptr_t address, Move move)
{
    address -= lane_index() * (sizeof(Run) - sizeof(unit<WORDS>));
#pragma unroll
    for (int i = 0; i < Run::WORDS / WORDS; i++)
        move(share & 1 << i, i * DWT_WARP + lane_index(), address + i * DWT_WARP * sizeof(unit<WORDS>));
}

template <int WORDS, typename Element, int LENGTH>
DWT_DEVICE void fetch_units(bool wanted, warp_runs<Element, LENGTH> &to, uintptr_t from, uint32_t share)
{
    each_unit<WORDS, run<Element, LENGTH>>(share, from, [&](bool is_shared, int index, uintptr_t address) {
        fetch_unit(wanted & is_shared, (unit<WORDS> *)&to + index, address);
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
DWT_DEVICE void store_units(bool wanted, const Run &packed, uintptr_t to, uint32_t share)
{
    if constexpr (Run::WORDS == WORDS) {
        store_unit(wanted & (share & 1), to,
                   pack_run<uint32_t, WORDS>([&](int i) { return (int32_t)packed.words[i]; }));
    } else {
        const unit<WORDS> *staged = stage_runs<unit<WORDS>>(packed);
        each_unit<WORDS, Run>(share, to, [&](bool is_shared, int index, uintptr_t address) {
            store_unit(wanted & is_shared, address, staged[index]);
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

/* For fetch_runs() and store_run(). */
template <bool UNALIGNED, typename Element, int LENGTH> DWT_DEVICE uint32_t share_of_runs(range elements)
{
    constexpr int WORDS = UNIT_WORDS<UNALIGNED, run<Element, LENGTH>>;
    return share_of<run<Element, LENGTH>::WORDS / WORDS>(units_of<WORDS, Element>(elements));
}

template <bool UNALIGNED, typename Element, int LENGTH>
DWT_DEVICE void fetch_runs(bool wanted, warp_runs<Element, LENGTH> &to, uintptr_t from, uint32_t share)
{
    fetch_units<UNIT_WORDS<UNALIGNED, run<Element, LENGTH>>>(wanted, to, from, share);
}

template <bool UNALIGNED, typename Element, int LENGTH>
DWT_DEVICE void store_run(bool wanted, const run<Element, LENGTH> &packed, uintptr_t to, uint32_t share)
{
    store_units<UNIT_WORDS<UNALIGNED, run<Element, LENGTH>>>(wanted, packed, to, share);
}

/*
 * A row of each of C components of a band. They are fetched together, each by its share of the lanes, in whole units.
 * Where a run is shorter than a unit, lane 0's may start some elements into the first.
 */
template <typename Element, int LENGTH, int C, bool UNALIGNED> struct alignas(16) band_rows {
    typedef run<Element, LENGTH> lane_run;
    static constexpr int WORDS = UNALIGNED ? 1 : 4, LANES = DWT_WARP / C;
    static constexpr bool IS_SKEWED = lane_run::WORDS < WORDS;
    static constexpr int UNITS = DWT_WARP * lane_run::WORDS / WORDS + IS_SKEWED;
    static constexpr int IN_LANE = (UNITS + LANES - 1) / LANES;
    unit<WORDS> units[C * UNITS];

    /* `x` is the place of lane 0's run in the band. */
    static __device__ int skew(int x)
    {
        return IS_SKEWED ? x & (sizeof(unit<WORDS>) / sizeof(Element) - 1) : 0;
    }

    /* From the address of this lane's run of the first component to that of the first unit that it fetches. */
    static __device__ ptrdiff_t to_first_unit(int x, ptrdiff_t plane)
    {
        const int run_at = (skew(x) + lane_index() * LENGTH) * (int)sizeof(Element);
        return dwt_lane() / LANES * plane + ((int)(dwt_lane() % LANES * sizeof(unit<WORDS>)) - run_at);
    }

    static __device__ uint32_t share(int x, range elements)
    {
        const range held = units_of<WORDS, Element>({elements.first + skew(x), elements.last + skew(x)});
        return dwt_lane() / LANES < C ? share_of<IN_LANE>(overlap(held, {0, UNITS - 1}), dwt_lane() % LANES, LANES) : 0;
    }

    __device__ void fetch(bool wanted, uintptr_t first_unit, uint32_t share)
    {
        unit<WORDS> *first = units + dwt_lane() / LANES * UNITS + dwt_lane() % LANES;
#pragma unroll
        for (int i = 0; i < IN_LANE; i++)
            fetch_unit(wanted & (bool)(share & 1 << i), first + i * LANES, first_unit + i * LANES * sizeof *first);
    }

    __device__ lane_run own_run(int c, int x) const
    {
        return ((const lane_run *)((const Element *)&units[c * UNITS] + skew(x)))[lane_index()];
    }
};

/* The slots of a ring. A third speeds up the short chunks of a pair, where there is shared memory to spare for it. */
constexpr int LEVEL_SLOTS = 2;
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int PAIR_SLOTS = 3;
#else
constexpr int PAIR_SLOTS = 2;
#endif

DWT_DEVICE range no_turns()
{
    return {0, -1};
}

/*
 * The loop of every lifting kernel, over every other y in `turns`. fetch(slot, y, is_plain) starts the fetches for a
 * turn, and is called for some past the last. take(slot, y, is_plain) returns what came, in registers, and
 * use(taken, y, is_plain) does the rest.
 *
 * The `plain` turns have no special cases, which the type of is_plain tells the compiler. Their loop takes two at a
 * time, after which the rows of a window are back in the registers where they began, and so are never moved.
 */
template <typename Slot, int SLOTS, typename Fetch, typename Take, typename Use>
DWT_DEVICE void each_turn(range turns, range plain, Fetch fetch, Take take, Use use)
{
    __shared__ Slot rings[DWT_LIFT_WARPS][SLOTS];
    static_assert(sizeof rings + DWT_LIFT_THREADS * MOST_RUN_BYTES <= DWT_LIFT_SHARED_BYTES, "the plan knows the most");
    Slot *ring = rings[threadIdx.x / DWT_WARP];
    const auto y_of = [&](int turn) { return turns.first + 2 * turn; };
    int next = 0;
    const auto take_turn = [&](int turn, auto is_plain) {
        Slot &slot = ring[SLOTS == 2 ? turn & 1 : next];
        next = next + 1 < SLOTS ? next + 1 : 0;
        __pipeline_wait_prior(SLOTS - 1);
        __syncwarp();
        auto taken = take(slot, y_of(turn), is_plain);
        __syncwarp();
        fetch(slot, y_of(turn + SLOTS), is_plain);
        __pipeline_commit();
        use(taken, y_of(turn), is_plain);
    };
    await_inputs();
#pragma unroll 1
    for (int turn = 0; turn < SLOTS; turn++) {
        fetch(ring[turn], y_of(turn), std::false_type());
        __pipeline_commit();
    }
    const bool has_plain = plain.first < plain.last; /* if the compiler knows that it has none, their loop goes */
    plain = overlap(plain, turns);
#pragma unroll 1
    for (int turn = 0; y_of(turn) <= turns.last;) {
        if (!has_plain || turn % 2 || y_of(turn) < plain.first || y_of(turn + 1) > plain.last) {
            take_turn(turn++, std::false_type());
            continue;
        }
#pragma unroll 1
        do {
            take_turn(turn & ~1, std::true_type());
            take_turn(turn | 1, std::true_type());
            turn += 2;
        } while (y_of(turn + 1) <= plain.last);
    }
}

#endif
