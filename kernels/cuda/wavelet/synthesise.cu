/*
 * The inverse kernels. A warp starts a few rows above its chunk, to fill the window, and each turn of its loop takes
 * in the bands' rows y and y + 1 and gives out the two rows that start S - 1 higher.
 */
#include "kernels/cuda/wavelet/forms.cuh"

/* The rows of a level that it takes to make these: from an odd one to an odd one. */
template <typename Shape> DWT_DEVICE range inputs_of(range rows)
{
    return {(rows.first - Shape::S) | 1, (rows.last + Shape::S - 1) | 1};
}

/* Rows come out in pairs that start at an odd one. */
DWT_DEVICE int first_made(const warp_place &place)
{
    return (place.rows.first - 1) | 1;
}

template <typename Shape> DWT_DEVICE void synthesise_rows(warp_level<Shape> &level, typename Shape::rows &rows, int y)
{
    lift_rows<true>(rows, level.across);
    lift_columns<true>(level.window, rows, y + 1, level.down);
}

template <typename Shape, typename Samples>
DWT_DEVICE void synthesise_samples(warp_level<Shape> &level, typename Shape::rows &rows, int y, Samples &samples,
                                   const warp_place &place)
{
    synthesise_rows(level, rows, y);
    if (y + 1 - Shape::S >= first_made(place))
        store_samples(samples, rows, y + 1 - Shape::S, place);
}

template <dwt_lift_kind KIND, typename Shape, typename Samples>
static __global__ void __launch_bounds__(DWT_LIFT_THREADS, DWT_LIFT_BLOCKS(KIND)) synthesise_level(lift_list list)
{
    dwt_cuda_lift lift;
    warp_place place;
    if (!find_work<KIND>(list, lift, place))
        return;
    const range needed = inputs_of<Shape>(place.rows);
    auto level = open_level<Shape>(lift.lifting, place, 0, needed.first - 1);
    Samples samples;
    open_samples(samples, lift, place, first_made(place));
    each_turn<typename Shape::band_slot>(
        {needed.first - 1, needed.last}, [&](auto &slot, int y) { fetch_bands(level, slot, y, needed); },
        [&](auto &slot, int) { return take_bands(level, slot); },
        [&](auto &rows, int y) { synthesise_samples(level, rows, y, samples, place); });
}

template <typename Fine, typename Coarse> struct both_levels {
    Fine fine;
    Coarse coarse;
};

/* In every other turn the coarse level takes one too, and makes the low rows for that turn and the next. */
template <typename Fine, typename Coarse>
static __global__ void __launch_bounds__(DWT_LIFT_THREADS, DWT_LIFT_BLOCKS(DWT_LIFT_PAIR))
    synthesise_pair(lift_list list)
{
    dwt_cuda_lift lift;
    warp_place place;
    if (!find_work<DWT_LIFT_PAIR>(list, lift, place))
        return;
    const range needed = inputs_of<Fine>(place.rows), coarse_needed = inputs_of<Coarse>(half_range(needed, 0));
    const int first_turn = 2 * (coarse_needed.first - Fine::S);
    auto fine = open_level<Fine>(lift.lifting, place, 0, first_turn);
    auto coarse = open_level<Coarse>(lift.lifting, place, 1, coarse_needed.first - 1);
    plane_samples<Fine> samples;
    open_samples(samples, lift, place, first_made(place));
    typename Coarse::rows low = {};
    const auto coarse_y = [](int y) { return (y >> 1) - 1 + Fine::S; };
    each_turn<both_levels<typename Fine::band_slot, typename Coarse::band_slot>>(
        {first_turn, needed.last},
        [&](auto &slot, int y) {
            fetch_bands(fine, slot.fine, y, needed);
            if (y & 2)
                fetch_bands(coarse, slot.coarse, coarse_y(y), coarse_needed);
        },
        [&](auto &slot, int y) {
            if (y & 2) {
                low = take_bands(coarse, slot.coarse);
                synthesise_rows(coarse, low, coarse_y(y));
            }
            return take_bands(fine, slot.fine);
        },
        [&](auto &rows, int y) {
#pragma unroll
            for (int x = 0; x < Coarse::N; x++)
                rows.at[0][0][2 * x] = y & 2 ? low.at[0][0][x] : low.at[0][1][x];
            if (y + 1 >= needed.first)
                synthesise_samples(fine, rows, y, samples, place);
        });
}

template <dwt_lift_kind KIND, typename Shape, typename Samples> static lift_kernel level_kernel()
{
    return synthesise_level<KIND, Shape, Samples>;
}

template <typename Stored, bool UNALIGNED> static lift_kernel pair_kernel()
{
    constexpr int N = DWT_LIFT_COLUMNS(DWT_LIFT_PAIR);
    return synthesise_pair<level_shape<Stored, 1, N, UNALIGNED, false>, level_shape<Stored, 1, N / 2, UNALIGNED>>;
}

lift_kernel dwt_cuda_synthesis_kernel(dwt_lift_form form)
{
    return kernel_for(form);
}
