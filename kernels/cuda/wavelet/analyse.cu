/*
 * The forward kernels. A warp starts a few rows above its chunk, to fill the window, and each turn of its loop takes
 * in rows y - 1 and y and gives out the bands' rows that lie STEPS higher.
 */
#include "kernels/cuda/wavelet/pixels.cuh"

/* Returns whether rows from `first_made` on are coming out yet. */
template <low_band LOW, typename Stored, int C, int N>
DWT_DEVICE bool analyse_rows(warp_level<Stored, C, N> &level, row_pair<value_of<Stored>, C, N> &rows, int y,
                             int first_made)
{
    const int made = y - STEPS<value_of<Stored>>;
    lift_columns<false>(level.window, rows, y, level.down);
    if (made < first_made)
        return false;
    lift_rows<false>(rows, level.across);
    store_bands<LOW>(level, rows, made);
    return true;
}

template <typename Stored, dwt_pass_kind KIND>
static __global__ void __launch_bounds__(DWT_PASS_WARPS *DWT_WARP) analyse_pixels(pass_list list)
{
    constexpr int C = DWT_PASS_COMPONENTS(KIND), N = DWT_PASS_COLUMNS(KIND), S = STEPS<value_of<Stored>>;
    dwt_cuda_pass pass;
    warp_place place;
    if (!find_work<KIND>(list, pass, place))
        return;
    const warp_pixels pixels = open_pixels<C>(pass, place);
    auto level = open_level<Stored, C, N>(pass.lifting, place, 0);
    level.whole_runs = true;
    const range needed = {-S, (place.rows.last & ~1) + S};
    bool out_of_range = false;
    for (int y = needed.first; y <= needed.last; y += 2) {
        auto rows =
            load_pixels<value_of<Stored>, C, N>(pixels, y - 1, level.across, overlap(needed, level.down), out_of_range);
        analyse_rows<LOW_IN_MEMORY>(level, rows, y, 0);
    }
    if (out_of_range)
        *pass.out_of_range = 1;
}

/* Calls use(rows, y) for rows y - 1 and y of a plane, with every even y that is `needed`. It loads a turn ahead. */
template <typename Stored, int N, typename Use>
DWT_DEVICE void read_plane(dwt_pass_array plane, const warp_level<Stored, 1, N> &level, range needed, Use use)
{
    const range down = overlap(needed, level.down);
    run<Stored, N> runs[2] = {};
    const auto load = [&](int y) {
#pragma unroll
        for (int row = 0; row < 2; row++) {
            if (holds(down, y - 1 + row))
                load_run(runs[row], row_of(plane, y - 1 + row, 0), level.across, level.whole_runs);
        }
    };
    load(needed.first);
    for (int y = needed.first; y <= needed.last; y += 2) {
        row_pair<value_of<Stored>, 1, N> rows;
        each_value(rows, [&](auto &value, int, int row, int x) { value = element_of(runs[row], x); });
        load(y + 2);
        use(rows, y);
    }
}

template <typename Stored>
static __global__ void __launch_bounds__(DWT_PASS_WARPS *DWT_WARP) analyse_level(pass_list list)
{
    constexpr int N = DWT_PASS_COLUMNS(DWT_PASS_LEVEL), S = STEPS<value_of<Stored>>;
    dwt_cuda_pass pass;
    warp_place place;
    if (!find_work<DWT_PASS_LEVEL>(list, pass, place))
        return;
    auto level = open_level<Stored, 1, N>(pass.lifting, place, 0);
    const dwt_pass_array plane = from_corner(pass.lifting.samples, place.x, place.y, place.plane, sizeof(Stored));
    read_plane(plane, level, {-S, (place.rows.last & ~1) + S},
               [&](auto &rows, int y) { analyse_rows<LOW_IN_MEMORY>(level, rows, y, 0); });
}

/* The fine level's low rows feed the coarse one, which so takes a turn for every two of the other's. */
template <typename Stored>
static __global__ void __launch_bounds__(DWT_PASS_WARPS *DWT_WARP) analyse_pair(pass_list list)
{
    constexpr int N = DWT_PASS_COLUMNS(DWT_PASS_PAIR), S = STEPS<value_of<Stored>>;
    dwt_cuda_pass pass;
    warp_place place;
    if (!find_work<DWT_PASS_PAIR>(list, pass, place))
        return;
    auto fine = open_level<Stored, 1, N>(pass.lifting, place, 0);
    auto coarse = open_level<Stored, 1, N / 2>(pass.lifting, place, 1);
    const dwt_pass_array plane = from_corner(pass.lifting.samples, place.x, place.y, place.plane, sizeof(Stored));
    value_of<Stored> earlier_low[N / 2] = {};
    read_plane(plane, fine, {-3 * S, (place.rows.last & ~3) + 3 * S}, [&](auto &rows, int y) {
        if (!analyse_rows<LOW_IN_REGISTERS>(fine, rows, y, -2 * S))
            return;
        row_pair<value_of<Stored>, 1, N / 2> low;
        each_value(low, [&](auto &value, int, int row, int x) { value = row ? rows.at[0][0][2 * x] : earlier_low[x]; });
#pragma unroll
        for (int x = 0; x < N / 2; x++)
            earlier_low[x] = rows.at[0][0][2 * x];
        const int low_y = (y - S) >> 1;
        if (low_y % 2 == 0)
            analyse_rows<LOW_IN_MEMORY>(coarse, low, low_y, 0);
    });
}

template <typename Stored> static pass_kernel kernel_for(dwt_pass_kind kind)
{
    const pass_kernel kernels[] = {analyse_level<Stored>, analyse_pair<Stored>, analyse_pixels<Stored, DWT_PASS_GREY>,
                                   analyse_pixels<Stored, DWT_PASS_TRIPLE>, analyse_pixels<Stored, DWT_PASS_QUAD>};
    return kernels[kind];
}

pass_kernel dwt_cuda_analysis_kernel(dwt_pass_kind kind, dwt_coefficient_type type)
{
    return type == DWT_COEFFICIENT_I16   ? kernel_for<int16_t>(kind)
           : type == DWT_COEFFICIENT_I32 ? kernel_for<int32_t>(kind)
                                         : kernel_for<float>(kind);
}
