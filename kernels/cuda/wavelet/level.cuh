/* One level as a warp sees it: where its lines end, and how pairs of rows go to and come from its four bands. */
#ifndef DWT_KERNELS_CUDA_WAVELET_LEVEL_CUH
#define DWT_KERNELS_CUDA_WAVELET_LEVEL_CUH

#include "kernels/cuda/wavelet/lift.cuh"
#include "kernels/cuda/wavelet/runs.cuh"

/* Whether the LL band is in memory, or is passed between the levels of a pair. */
typedef enum low_band {
    LOW_IN_MEMORY = DWT_BAND_LL,
    LOW_IN_REGISTERS = DWT_BAND_HL, /* the first band that is in memory */
} low_band;

template <typename Stored, int C, int N> struct warp_level {
    range across, down;      /* the span */
    range columns, rows;     /* the part of it that is this warp's to produce */
    dwt_pass_array bands[4]; /* by orientation */
    bool whole_runs;
    row_window<value_of<Stored>, C, N> window;
};

/* Two rows as the bands hold them. */
template <typename Stored, int C, int N> struct band_runs {
    run<Stored, N / 2> at[C][4];
};

/* `depth` is 0 for the first level of the pass. */
template <typename Stored, int C, int N>
DWT_DEVICE warp_level<Stored, C, N> open_level(const dwt_pass_lifting &pass, const warp_place &place, int depth)
{
    const dwt_pass_level &source = pass.levels[depth];
    const int64_t x = place.x >> depth, y = place.y >> depth;
    warp_level<Stored, C, N> level = {};
    level.across = local_range(source.span.x0, source.span.x1, x);
    level.down = local_range(source.span.y0, source.span.y1, y);
    level.columns = depth ? half_range(place.columns, 0) : place.columns;
    level.rows = depth ? half_range(place.rows, 0) : place.rows;
#pragma unroll
    for (int band = 0; band < 4; band++) {
        const dwt_pass_array array =
            band ? dwt_pass_array{source.details[band - 1], source.row, source.plane} : pass.low;
        level.bands[band] = from_corner(array, x >> 1, y >> 1, place.plane, sizeof(Stored));
    }
    level.whole_runs =
        pass.access == DWT_ACCESS_PADDED || (pass.access == DWT_ACCESS_ALIGNED && !is_ragged<N>(level.across));
    return level;
}

DWT_DEVICE uintptr_t row_of(const dwt_pass_array &array, int y, int plane)
{
    return array.origin + y * array.row + plane * array.plane;
}

/* Stores the warp's part of rows y, which is even, and y + 1. All lanes take part. */
template <low_band LOW, typename Stored, int C, int N>
DWT_DEVICE void store_bands(const warp_level<Stored, C, N> &level, const row_pair<value_of<Stored>, C, N> &rows, int y)
{
    const auto store_all = [&](bool whole) {
#pragma unroll
        for (int i = LOW; i < 4 * C; i++) {
            const int band = i / C, c = i % C;
            const auto packed = pack_run<Stored, N / 2>([&](int x) { return rows.at[c][band / 2][2 * x + band % 2]; });
            if (holds(level.rows, y + band / 2))
                store_run(packed, row_of(level.bands[band], y >> 1, c), half_range(level.columns, band % 2), whole);
        }
    };
    /* One branch for all the stores lets them be issued together. */
    if (moves_whole_runs<Stored>(level.whole_runs))
        store_all(true);
    else if (C == 1)
        store_all(false);
}

/* Starts to load those of rows y, which is even, and y + 1 that are `needed`. */
template <low_band LOW, typename Stored, int C, int N>
DWT_DEVICE void load_bands(const warp_level<Stored, C, N> &level, band_runs<Stored, C, N> &runs, int y, range needed)
{
    const auto load_all = [&](bool whole) {
#pragma unroll
        for (int i = LOW; i < 4 * C; i++) {
            const int band = i / C, c = i % C;
            if (holds(overlap(needed, level.down), y + band / 2))
                load_run(runs.at[c][band], row_of(level.bands[band], y >> 1, c), half_range(level.across, band % 2),
                         whole);
        }
    };
    if (moves_whole_runs<Stored>(level.whole_runs))
        load_all(true);
    else if (C == 1)
        load_all(false);
}

template <typename Stored, int C, int N>
DWT_DEVICE row_pair<value_of<Stored>, C, N> interleave_bands(const band_runs<Stored, C, N> &runs)
{
    row_pair<value_of<Stored>, C, N> rows;
    each_value(rows,
               [&](auto &value, int c, int row, int x) { value = element_of(runs.at[c][2 * row + x % 2], x / 2); });
    return rows;
}

#endif
