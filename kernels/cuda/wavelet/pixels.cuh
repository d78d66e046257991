/* The samples above a level, when they are the caller's 8- or 16-bit pixels. level.cuh has the other kind. */
#ifndef DWT_KERNELS_CUDA_WAVELET_PIXELS_CUH
#define DWT_KERNELS_CUDA_WAVELET_PIXELS_CUH

#include "kernels/cuda/wavelet/colour.cuh"
#include "kernels/cuda/wavelet/level.cuh"

/* TOGETHER components lie side by side, so a row is in C / TOGETHER parts. Samples are moved as unsigned. */
template <typename Shape, typename Sample, int TOGETHER> struct pixel_samples {
    static constexpr int PARTS = Shape::C / TOGETHER, LENGTH = Shape::N * TOGETHER,
                         PIXEL_SIZE = TOGETHER * sizeof(Sample);
    dwt_pass_array cursor;
    dwt_pass_pixels layout;
    sample_range depth;
    uint8_t *out_of_range;
    typedef warp_runs<Sample, LENGTH> slot[2][PARTS];
};

#define PIXEL_TEMPLATE template <typename Shape, typename Sample, int TOGETHER> DWT_DEVICE
#define PIXELS pixel_samples<Shape, Sample, TOGETHER>

PIXEL_TEMPLATE void open_samples(PIXELS &pixels, const dwt_cuda_pass &pass, const warp_place &place, int y)
{
    pixels.cursor = cursor_at<Shape::N>(pass.lifting.samples, place, 0, y, pixels.PIXEL_SIZE);
    pixels.layout = pass.lifting.pixels;
    pixels.depth = range_of(pixels.layout.sampling);
    pixels.out_of_range = pass.out_of_range;
}

/* Calls move(row, part, address) for each run of the two rows at hand, and goes on to the next two. */
template <typename Pixels, typename Move> DWT_DEVICE void each_pixel_run(Pixels &pixels, Move move)
{
#pragma unroll
    for (int row = 0; row < 2; row++, pixels.cursor.origin += pixels.cursor.row) {
#pragma unroll
        for (int part = 0; part < pixels.PARTS; part++)
            move(row, part, pixels.cursor.origin + (part ? pixels.layout.offsets[part] : 0));
    }
}

/* The bytes of these columns, as far as the warp reaches. */
PIXEL_TEMPLATE range bytes_of(const PIXELS &pixels, range columns)
{
    columns = overlap(columns, {0, DWT_WARP * Shape::N - 1});
    return {IMUL(columns.first, pixels.PIXEL_SIZE), IMUL(columns.last + 1, pixels.PIXEL_SIZE) - 1};
}

DWT_DEVICE bool moves_in_words(const dwt_pass_pixels &layout, range bytes)
{
    return layout.aligned && (bytes.first | (bytes.last + 1)) % 4 == 0;
}

PIXEL_TEMPLATE void fetch_samples(PIXELS &pixels, typename PIXELS::slot &slot, int y, range across, range down)
{
    const range bytes = bytes_of(pixels, across);
    if (__builtin_expect(moves_in_words(pixels.layout, bytes), 1)) {
        each_pixel_run(pixels, [&](int row, int part, uintptr_t address) {
            fetch_units<1>(holds(down, y + row), slot[row][part], address, {bytes.first >> 2, bytes.last >> 2});
        });
        return;
    }
    each_pixel_run(pixels, [&](int row, int part, uintptr_t address) {
        slot[row][part].lanes[lane_index()] = pack_run<Sample, PIXELS::LENGTH>([&](int i) {
            const bool inside = holds(down, y + row) & holds(across, lane_index() * Shape::N + i / TOGETHER);
            return inside ? ((const Sample *)address)[i] : 0;
        });
    });
}

/* Gives samples their sign, and tests those that were really loaded. */
PIXEL_TEMPLATE void check_samples(const PIXELS &pixels, row_pair<int32_t, Shape::C, Shape::N> &samples, int y,
                                  range across, range down)
{
    constexpr int32_t TOP_BIT = 1 << (8 * sizeof(Sample) - 1);
    const int32_t sign = pixels.layout.signed_type ? TOP_BIT : 0;
    if (!sign && pixels.depth.shift == TOP_BIT)
        return;
    bool out_of_range = false;
    each_value(samples, [&](int32_t &sample, int, int row, int x) {
        bool misfit = false;
        sample = check_sample((sample ^ sign) - sign, pixels.depth, misfit);
        out_of_range |= misfit & holds(down, y + row) & holds(across, lane_index() * Shape::N + x);
    });
    if (out_of_range)
        *pixels.out_of_range = 1;
}

/* Calls change(first, second, third) on each pixel, if there are three components. */
template <typename Value, int C, int N, typename Change>
DWT_DEVICE void each_colour(row_pair<Value, C, N> &rows, Change change)
{
    if constexpr (C >= 3) {
#pragma unroll
        for (int i = 0; i < 2 * N; i++)
            change(rows.at[0][i / N][i % N], rows.at[1][i / N][i % N], rows.at[2][i / N][i % N]);
    }
}

PIXEL_TEMPLATE typename Shape::rows take_samples(PIXELS &pixels, const typename PIXELS::slot &slot, int y, range across,
                                                 range down)
{
    typedef value_of<typename Shape::stored> value_type;
    row_pair<int32_t, Shape::C, Shape::N> samples;
    each_value(samples, [&](int32_t &sample, int c, int row, int x) {
        const auto packed = slot[row][c / TOGETHER].lanes[lane_index()];
        sample = element_of(packed, x * TOGETHER + c % TOGETHER);
    });
    check_samples(pixels, samples, y, across, down);
    typename Shape::rows rows;
    each_value(rows, [&](value_type &value, int c, int row, int x) {
        value = (value_type)(samples.at[c][row][x] - pixels.depth.shift);
    });
    each_colour(rows, [](value_type &red, value_type &green, value_type &blue) { from_rgb(red, green, blue); });
    return rows;
}

PIXEL_TEMPLATE void store_samples(PIXELS &pixels, typename Shape::rows rows, int y, const warp_place &place)
{
    each_colour(rows, [](auto &luma, auto &blue, auto &red) { to_rgb(luma, blue, red); });
    run<Sample, PIXELS::LENGTH> runs[2][PIXELS::PARTS];
#pragma unroll
    for (int i = 0; i < 2 * pixels.PARTS; i++) {
        const int part = i / 2, row = i % 2;
        runs[row][part] = pack_run<Sample, PIXELS::LENGTH>(
            [&](int at) { return to_sample(rows.at[part + at % TOGETHER][row][at / TOGETHER], pixels.depth); });
    }
    const range bytes = bytes_of(pixels, place.columns);
    if (__builtin_expect(moves_in_words(pixels.layout, bytes), 1)) {
        each_pixel_run(pixels, [&](int row, int part, uintptr_t address) {
            store_units<1>(holds(place.rows, y + row), runs[row][part], address, {bytes.first >> 2, bytes.last >> 2});
        });
        return;
    }
    each_pixel_run(pixels, [&](int row, int part, uintptr_t address) {
        store_bytes(holds(place.rows, y + row), runs[row][part], address, bytes);
    });
}

#undef PIXEL_TEMPLATE
#undef PIXELS

#endif
