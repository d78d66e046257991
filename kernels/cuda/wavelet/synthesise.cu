/*
 * The inverse kernels. A warp starts a few rows above its chunk, to fill the window, and each turn of its loop takes
 * in the bands' rows y and y + 1 and gives out the two rows that start STEPS - 1 higher.
 */
#include "kernels/cuda/wavelet/pixels.cuh"

/* The rows of a level that it takes to make these. An even row lies a step nearer its inputs than an odd one. */
template <typename Value> DWT_DEVICE range inputs_of(range rows)
{
    return {(rows.first - STEPS<Value>) | 1, (rows.last + STEPS<Value> - 1) | 1};
}

/* A level, and the runs that are on their way from its bands. */
template <typename Stored, int C, int N> struct band_reader {
    warp_level<Stored, C, N> level;
    band_runs<Stored, C, N> runs;
    range needed;
};

template <low_band LOW, typename Stored, int C, int N>
DWT_DEVICE band_reader<Stored, C, N> start_reading(const warp_level<Stored, C, N> &level, range rows)
{
    band_reader<Stored, C, N> reader = {level, {}, inputs_of<value_of<Stored>>(rows)};
    load_bands<LOW>(level, reader.runs, reader.needed.first - 1, reader.needed);
    return reader;
}

/* Rows y and y + 1, with y even. The next two are loaded meanwhile. */
template <low_band LOW, typename Stored, int C, int N>
DWT_DEVICE row_pair<value_of<Stored>, C, N> read_rows(band_reader<Stored, C, N> &reader, int y)
{
    const auto rows = interleave_bands(reader.runs);
    load_bands<LOW>(reader.level, reader.runs, y + 2, reader.needed);
    return rows;
}

/* Returns the first of the two rows that come out, which is odd. */
template <typename Stored, int C, int N>
DWT_DEVICE int synthesise_rows(warp_level<Stored, C, N> &level, row_pair<value_of<Stored>, C, N> &rows, int y)
{
    lift_rows<true>(rows, level.across);
    lift_columns<true>(level.window, rows, y + 1, level.down);
    return y + 1 - STEPS<value_of<Stored>>;
}

template <typename Stored, dwt_pass_kind KIND>
static __global__ void __launch_bounds__(DWT_PASS_WARPS *DWT_WARP) synthesise_pixels(pass_list list)
{
    constexpr int C = DWT_PASS_COMPONENTS(KIND), N = DWT_PASS_COLUMNS(KIND);
    dwt_cuda_pass pass;
    warp_place place;
    if (!find_work<KIND>(list, pass, place))
        return;
    const warp_pixels pixels = open_pixels<C>(pass, place);
    auto level = open_level<Stored, C, N>(pass.lifting, place, 0);
    level.whole_runs = true;
    auto reader = start_reading<LOW_IN_MEMORY>(level, place.rows);
    for (int y = reader.needed.first - 1; y < reader.needed.last; y += 2) {
        auto rows = read_rows<LOW_IN_MEMORY>(reader, y);
        const int made = synthesise_rows(reader.level, rows, y);
        if (made + 1 >= place.rows.first)
            store_pixels(pixels, rows, made, place);
    }
}

/* Stores the warp's part of rows y and y + 1. */
template <typename Stored, int N>
DWT_DEVICE void write_plane(dwt_pass_array plane, const warp_level<Stored, 1, N> &level,
                            const row_pair<value_of<Stored>, 1, N> &rows, int y)
{
#pragma unroll
    for (int row = 0; row < 2; row++) {
        if (holds(level.rows, y + row))
            store_run(pack_run<Stored, N>([&](int x) { return rows.at[0][row][x]; }), row_of(plane, y + row, 0),
                      level.columns, level.whole_runs);
    }
}

template <typename Stored>
static __global__ void __launch_bounds__(DWT_PASS_WARPS *DWT_WARP) synthesise_level(pass_list list)
{
    constexpr int N = DWT_PASS_COLUMNS(DWT_PASS_LEVEL);
    dwt_cuda_pass pass;
    warp_place place;
    if (!find_work<DWT_PASS_LEVEL>(list, pass, place))
        return;
    const dwt_pass_array plane = from_corner(pass.lifting.samples, place.x, place.y, place.plane, sizeof(Stored));
    auto reader = start_reading<LOW_IN_MEMORY>(open_level<Stored, 1, N>(pass.lifting, place, 0), place.rows);
    for (int y = reader.needed.first - 1; y < reader.needed.last; y += 2) {
        auto rows = read_rows<LOW_IN_MEMORY>(reader, y);
        const int made = synthesise_rows(reader.level, rows, y);
        write_plane(plane, reader.level, rows, made);
    }
}

/* Each turn of the coarse level makes the low rows for two turns of the fine one. */
template <typename Stored>
static __global__ void __launch_bounds__(DWT_PASS_WARPS *DWT_WARP) synthesise_pair(pass_list list)
{
    constexpr int N = DWT_PASS_COLUMNS(DWT_PASS_PAIR), S = STEPS<value_of<Stored>>;
    dwt_cuda_pass pass;
    warp_place place;
    if (!find_work<DWT_PASS_PAIR>(list, pass, place))
        return;
    const dwt_pass_array plane = from_corner(pass.lifting.samples, place.x, place.y, place.plane, sizeof(Stored));
    auto fine = start_reading<LOW_IN_REGISTERS>(open_level<Stored, 1, N>(pass.lifting, place, 0), place.rows);
    auto coarse =
        start_reading<LOW_IN_MEMORY>(open_level<Stored, 1, N / 2>(pass.lifting, place, 1), half_range(fine.needed, 0));
    row_pair<value_of<Stored>, 1, N / 2> low = {};
    for (int low_y = coarse.needed.first - S; 2 * low_y < fine.needed.last; low_y++) {
        const bool odd = low_y % 2 != 0;
        if (odd) {
            low = read_rows<LOW_IN_MEMORY>(coarse, low_y - 1 + S);
            synthesise_rows(coarse.level, low, low_y - 1 + S);
        }
        if (2 * low_y + 1 < fine.needed.first)
            continue;
        auto rows = read_rows<LOW_IN_REGISTERS>(fine, 2 * low_y);
#pragma unroll
        for (int x = 0; x < N / 2; x++)
            rows.at[0][0][2 * x] = odd ? low.at[0][0][x] : low.at[0][1][x];
        const int made = synthesise_rows(fine.level, rows, 2 * low_y);
        write_plane(plane, fine.level, rows, made);
    }
}

template <typename Stored> static pass_kernel kernel_for(dwt_pass_kind kind)
{
    const pass_kernel kernels[] = {synthesise_level<Stored>, synthesise_pair<Stored>,
                                   synthesise_pixels<Stored, DWT_PASS_GREY>, synthesise_pixels<Stored, DWT_PASS_TRIPLE>,
                                   synthesise_pixels<Stored, DWT_PASS_QUAD>};
    return kernels[kind];
}

pass_kernel dwt_cuda_synthesis_kernel(dwt_pass_kind kind, dwt_coefficient_type type)
{
    return type == DWT_COEFFICIENT_I16   ? kernel_for<int16_t>(kind)
           : type == DWT_COEFFICIENT_I32 ? kernel_for<int32_t>(kind)
                                         : kernel_for<float>(kind);
}
