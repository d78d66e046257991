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

/* The y for which synthesise_rows() is PLAIN. */
template <typename Shape> DWT_DEVICE range plain_turns(const warp_level<Shape> &level)
{
    const range rows = plain_rows(level);
    return {rows.first - 1, rows.last - 1};
}

/* In a lossy picture the finest level seldom has any detail in its chroma. */
template <bool PLAIN, typename Shape>
DWT_DEVICE typename Shape::rows synthesise_rows(warp_level<Shape> &level, const typename Shape::band_runs &runs, int y)
{
    constexpr bool MAY_LACK_CHROMA = PLAIN && Shape::C > 1 && QUANTISED<typename Shape::detail, Shape>;
    typename Shape::rows rows;
    if (MAY_LACK_CHROMA && !has_chroma_details<Shape>(runs)) {
        rows = unpack_bands<1>(level, runs);
        lift_long_rows<true, false, 1>(rows, level.across);
    } else {
        rows = unpack_bands<Shape::C>(level, runs);
        lift_rows<true, PLAIN>(rows, level.across);
    }
    lift_columns<true, PLAIN>(level.window, rows, y + 1, level.down);
    return rows;
}

template <bool PLAIN, typename Shape, typename Samples>
DWT_DEVICE void synthesise_samples(warp_level<Shape> &level, const typename Shape::band_runs &runs, int y,
                                   Samples &samples, const warp_place &place)
{
    const auto rows = synthesise_rows<PLAIN>(level, runs, y);
    if (y + 1 - Shape::S >= first_made(place))
        store_samples<PLAIN>(samples, rows, y + 1 - Shape::S, place);
}

template <dwt_lift_kind KIND, typename Shape, typename Samples>
static __global__ void __launch_bounds__(DWT_LIFT_THREADS, DWT_LIFT_BLOCKS(KIND)) synthesise_level(lift_list list)
{
    dwt_cuda_lift lift;
    warp_place place;
    if (!find_work<KIND>(list, lift, place))
        return;
    const range needed = inputs_of<Shape>(place.rows);
    auto level = open_level_to_fetch<Shape>(lift.lifting, place, 0, needed.first - 1);
    if (KIND == DWT_LIFT_LEVEL && lift.lifting.prefetches)
        prefetch_details(level, needed.first - 1, needed);
    Samples samples;
    open_samples(samples, lift, place, first_made(place), place.columns);
    each_turn<typename Shape::band_slot, LEVEL_SLOTS>(
        {needed.first - 1, needed.last}, are_plain(samples, place.columns) ? plain_turns(level) : no_turns(),
        [&](auto &slot, int y, auto) { fetch_bands(level, slot, y, needed); },
        [&](auto &slot, int, auto) { return take_bands(level, slot); },
        [&](auto &runs, int y, auto is_plain) {
            synthesise_samples<decltype(is_plain)::value>(level, runs, y, samples, place);
        });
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
    auto fine = open_level_to_fetch<Fine>(lift.lifting, place, 0, first_turn);
    auto coarse = open_level_to_fetch<Coarse>(lift.lifting, place, 1, coarse_needed.first - 1);
    plane_samples<Fine> samples;
    open_samples(samples, lift, place, first_made(place), place.columns);
    typename Coarse::rows low = {};
    const auto coarse_y = [](int y) { return (y >> 1) - 1 + Fine::S; };
    const range coarse_plain = plain_turns(coarse);
    const range plain = overlap(overlap(plain_turns(fine), needed),
                                {2 * (coarse_plain.first + 1 - Fine::S), 2 * (coarse_plain.last + 1 - Fine::S)});
    each_turn<both_levels<typename Fine::band_slot, typename Coarse::band_slot>, PAIR_SLOTS>(
        {first_turn, needed.last}, plain,
        [&](auto &slot, int y, auto) {
            fetch_bands(fine, slot.fine, y, needed);
            if (y & 2)
                fetch_bands(coarse, slot.coarse, coarse_y(y), coarse_needed);
        },
        [&](auto &slot, int y, auto is_plain) {
            if (y & 2)
                low = synthesise_rows<decltype(is_plain)::value>(coarse, take_bands(coarse, slot.coarse), coarse_y(y));
            return take_bands(fine, slot.fine);
        },
        [&](auto &runs, int y, auto is_plain) {
            runs.low[0] = pack_run<typename Fine::stored, Coarse::N>(
                [&](int x) { return y & 2 ? low.at[0][0][x] : low.at[0][1][x]; });
            if (decltype(is_plain)::value || y + 1 >= needed.first)
                synthesise_samples<decltype(is_plain)::value>(fine, runs, y, samples, place);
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
