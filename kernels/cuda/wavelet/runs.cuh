/*
 * Loads and stores. A run is what one lane holds of one row of an array, packed in words as memory has it; the runs of
 * a warp follow one another. Loading and unpacking are apart, so that a load can be under way while other rows are
 * lifted. Nothing outside the stated range is touched, unless the caller allows whole runs.
 */
#ifndef DWT_KERNELS_CUDA_WAVELET_RUNS_CUH
#define DWT_KERNELS_CUDA_WAVELET_RUNS_CUH

#include "kernels/cuda/wavelet/place.cuh"

template <int BYTES> constexpr int WIDEST_ACCESS = BYTES % 16 == 0 ? 16 : BYTES % 8 == 0 ? 8 : 4;

template <typename Element, int LENGTH> struct alignas(WIDEST_ACCESS<LENGTH * sizeof(Element)>) run {
    static constexpr int WORDS = LENGTH * sizeof(Element) / 4;
    uint32_t words[WORDS];
};

template <typename Element, int LENGTH> DWT_DEVICE int32_t element_of(const run<Element, LENGTH> &packed, int i)
{
    constexpr int IN_WORD = 4 / sizeof(Element);
    return (Element)(packed.words[i / IN_WORD] >> (i % IN_WORD * 8 * sizeof(Element)));
}

template <int LENGTH> DWT_DEVICE float element_of(const run<float, LENGTH> &packed, int i)
{
    return __uint_as_float(packed.words[i]);
}

DWT_DEVICE uint32_t bits_of(int32_t value)
{
    return (uint32_t)value;
}

DWT_DEVICE uint32_t bits_of(float value)
{
    return __float_as_uint(value);
}

DWT_DEVICE uint32_t join_bytes(uint32_t low, uint32_t high)
{
    return __byte_perm(low, high, 0x0040);
}

DWT_DEVICE uint32_t join_halves(uint32_t low, uint32_t high)
{
    return __byte_perm(low, high, 0x5410);
}

/* The run of value(0), value(1) and so on. */
template <typename Element, int LENGTH, typename Source> DWT_DEVICE run<Element, LENGTH> pack_run(Source value)
{
    run<Element, LENGTH> packed;
#pragma unroll
    for (int i = 0; i < packed.WORDS; i++) {
        if constexpr (sizeof(Element) == 4)
            packed.words[i] = bits_of(value(i));
        else if constexpr (sizeof(Element) == 2)
            packed.words[i] = join_halves(value(2 * i), value(2 * i + 1));
        else
            packed.words[i] =
                join_halves(join_bytes(value(4 * i), value(4 * i + 1)), join_bytes(value(4 * i + 2), value(4 * i + 3)));
    }
    return packed;
}

/* Whether this lane's run has any element in the range. */
template <int LENGTH> DWT_DEVICE bool run_meets(range line)
{
    const int at = IMUL(lane_index(), LENGTH);
    return DWT_MAX(at, line.first) <= DWT_MIN(at + LENGTH - 1, line.last);
}

/* 16-bit coefficients exist only in the codec's own, padded arrays. */
template <typename Stored> DWT_DEVICE bool moves_whole_runs(bool allowed)
{
    return sizeof(Stored) < 4 || allowed;
}

/* `row` is where lane 0's run starts. What is not loaded keeps its value. */
template <typename Stored, int LENGTH>
DWT_DEVICE void load_run(run<Stored, LENGTH> &packed, uintptr_t row, range line, bool whole)
{
    if (moves_whole_runs<Stored>(whole)) {
        if (run_meets<LENGTH>(line))
            packed = global_pointer<const run<Stored, LENGTH>>(row)[lane_index()];
        return;
    }
    const int at = IMUL(lane_index(), LENGTH);
#pragma unroll
    for (int i = 0; i < packed.WORDS; i++) {
        if (holds(line, at + i))
            packed.words[i] = global_pointer<const uint32_t>(row)[at + i];
    }
}

/* Shared memory in which a warp puts its runs end to end. */
DWT_DEVICE void *warp_stage()
{
    __shared__ run<uint8_t, DWT_PASS_SHARED_BYTES / DWT_PASS_WARPS> stages[DWT_PASS_WARPS];
    return &stages[threadIdx.x / DWT_WARP];
}

/*
 * Stores the units in `line`, with neighbouring lanes on neighbouring units. Memory takes such stores at full speed
 * whatever their alignment, which is not so if each lane stores its own run piece by piece. All lanes take part.
 */
template <typename Unit, typename Run> DWT_DEVICE void store_through_stage(const Run &packed, uintptr_t row, range line)
{
    constexpr int UNITS = sizeof(Run) / sizeof(Unit);
    static_assert(sizeof(Run) <= DWT_PASS_MOST_RUN_BYTES, "the stage holds a warp's runs");
    const Unit *staged = (const Unit *)warp_stage();
    ((Run *)warp_stage())[lane_index()] = packed;
    __syncwarp();
    if constexpr (sizeof(Unit) == 1) {
#pragma unroll 1
        for (int at = line.first + lane_index(); at <= line.last; at += DWT_WARP)
            global_pointer<Unit>(row)[at] = staged[at];
    } else {
#pragma unroll
        for (int i = 0; i < UNITS; i++) {
            const int at = i * DWT_WARP + lane_index();
            if (holds(line, at))
                global_pointer<Unit>(row)[at] = staged[at];
        }
    }
    __syncwarp();
}

/* All lanes take part. */
template <typename Stored, int LENGTH>
DWT_DEVICE void store_run(const run<Stored, LENGTH> &packed, uintptr_t row, range line, bool whole)
{
    if (!moves_whole_runs<Stored>(whole))
        store_through_stage<uint32_t>(packed, row, line);
    else if constexpr (sizeof packed > 16)
        store_through_stage<run<uint32_t, 4>>(packed, row, {line.first >> 2, line.last >> 2});
    else if (run_meets<LENGTH>(line))
        global_pointer<run<Stored, LENGTH>>(row)[lane_index()] = packed;
}

#endif
