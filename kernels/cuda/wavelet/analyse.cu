/*
 * The forward kernels. A warp starts a few rows above its chunk, to fill the window, and each turn of its loop takes
 * in rows y - 1 and y and gives out the bands' rows that lie S higher.
 */
#include "kernels/cuda/wavelet/forms.cuh"

/*
 * Lifts the `needed` samples, and calls made(rows, y, is_plain) for each pair of rows that comes out, of which the
 * first S have no meaning. Only the turns in `plain` may be plain.
 */
template <typename Samples, typename Shape, typename Made>
DWT_DEVICE void analyse_samples(const dwt_cuda_lift &lift, const warp_place &place, warp_level<Shape> &level,
                                range needed, range plain, Made made)
{
    const range down = overlap(needed, level.down);
    Samples samples;
    open_samples(samples, lift, place, needed.first - 1, level.across);
    each_turn<typename Samples::slot, Shape::HAS_LOW ? LEVEL_SLOTS : PAIR_SLOTS>(
        needed, are_plain(samples, level.across) ? plain : no_turns(),
        [&](auto &slot, int y, auto is_plain) {
            fetch_samples<decltype(is_plain)::value>(samples, slot, y - 1, level.across, down);
        },
        [&](const auto &slot, int y, auto is_plain) {
            return take_samples<decltype(is_plain)::value>(samples, slot, y - 1, level.across, down);
        },
        [&](auto &rows, int y, auto is_plain) {
            lift_columns<false, decltype(is_plain)::value>(level.window, rows, y, level.down);
            if (y >= needed.first + 2 * Shape::S) {
                lift_rows<false, decltype(is_plain)::value>(rows, level.across);
                store_bands(level, rows, y - Shape::S);
            }
            made(rows, y - Shape::S, is_plain);
        });
}

template <dwt_lift_kind KIND, typename Shape, typename Samples>
static __global__ void __launch_bounds__(DWT_LIFT_THREADS, DWT_LIFT_BLOCKS(KIND)) analyse_level(lift_list list)
{
    dwt_cuda_lift lift;
    warp_place place;
    if (!find_work<KIND>(list, lift, place))
        return;
    auto level = open_level_to_store<Shape>(lift.lifting, place, 0, 0);
    analyse_samples<Samples>(lift, place, level, {-Shape::S, (place.rows.last & ~1) + Shape::S}, plain_rows(level),
                             [](auto &, int, auto) {});
}

/* The fine level's low rows feed the coarse one, which so takes a turn for every two of the other's. */
template <typename Fine, typename Coarse>
static __global__ void __launch_bounds__(DWT_LIFT_THREADS, DWT_LIFT_BLOCKS(DWT_LIFT_PAIR)) analyse_pair(lift_list list)
{
    constexpr int S = Fine::S;
    dwt_cuda_lift lift;
    warp_place place;
    if (!find_work<DWT_LIFT_PAIR>(list, lift, place))
        return;
    auto fine = open_level_to_store<Fine>(lift.lifting, place, 0, -2 * S);
    auto coarse = open_level_to_store<Coarse>(lift.lifting, place, 1, 0);
    typename Coarse::rows low = {};
    const range coarse_plain = plain_rows(coarse);
    const range plain = overlap(plain_rows(fine), {2 * coarse_plain.first + S, 2 * coarse_plain.last + S});
    analyse_samples<plane_samples<Fine>>(
        lift, place, fine, {-3 * S, (place.rows.last & ~3) + 3 * S}, plain, [&](auto &rows, int y, auto is_plain) {
            const int low_y = y >> 1;
            each_value(low,
                       [&](auto &value, int, int row, int x) { value = row ? rows.at[0][0][2 * x] : low.at[0][1][x]; });
            if (low_y % 2)
                return;
            typename Coarse::rows lifted = low;
            lift_columns<false, decltype(is_plain)::value>(coarse.window, lifted, low_y, coarse.down);
            if (low_y < S)
                return;
            lift_rows<false, decltype(is_plain)::value>(lifted, coarse.across);
            store_bands(coarse, lifted, low_y - S);
        });
}

template <dwt_lift_kind KIND, typename Shape, typename Samples> static lift_kernel level_kernel()
{
    return analyse_level<KIND, Shape, Samples>;
}

template <typename Stored, bool UNALIGNED> static lift_kernel pair_kernel()
{
    constexpr int N = DWT_LIFT_COLUMNS(DWT_LIFT_PAIR);
    return analyse_pair<level_shape<Stored, 1, N, UNALIGNED, false>, level_shape<Stored, 1, N / 2, UNALIGNED>>;
}

lift_kernel dwt_cuda_analysis_kernel(dwt_lift_form form)
{
    return kernel_for(form);
}
