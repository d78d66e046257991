/* The samples above a level, when they are the caller's 8- or 16-bit pixels. level.cuh has the other kind. */
#ifndef DWT_KERNELS_CUDA_WAVELET_PIXELS_CUH
#define DWT_KERNELS_CUDA_WAVELET_PIXELS_CUH

#include <type_traits>

#include "kernels/cuda/wavelet/colour.cuh"
#include "kernels/cuda/wavelet/level.cuh"

/* TOGETHER components lie side by side, so a row is in C / TOGETHER parts. Samples are moved as unsigned. */
template <typename Shape, typename Sample, int TOGETHER> struct pixel_samples {
    static constexpr int PARTS = Shape::C / TOGETHER, LENGTH = Shape::N * TOGETHER,
                         PIXEL_SIZE = TOGETHER * sizeof(Sample);
    dwt_lift_array cursor;
    dwt_lift_pixels layout;
    sample_range depth;
    uint8_t *out_of_range;
    typedef warp_runs<Sample, LENGTH> slot[2][PARTS];
};

template <typename Sample> constexpr int32_t TOP_BIT = 1 << (8 * sizeof(Sample) - 1);

#define PIXEL_TEMPLATE template <typename Shape, typename Sample, int TOGETHER> DWT_DEVICE
#define TURN_TEMPLATE template <bool PLAIN, typename Shape, typename Sample, int TOGETHER> DWT_DEVICE
#define PIXELS pixel_samples<Shape, Sample, TOGETHER>

PIXEL_TEMPLATE void open_samples(PIXELS &pixels, const dwt_cuda_lift &lift, const warp_place &place, int y, range)
{
    pixels.cursor = cursor_at<Shape::N>(lift.lifting.samples, place, 0, y, pixels.PIXEL_SIZE);
    pixels.layout = lift.lifting.pixels;
    pixels.depth = range_of(pixels.layout.sampling);
    pixels.out_of_range = lift.out_of_range;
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

DWT_DEVICE bool moves_in_words(const dwt_lift_pixels &layout, range bytes)
{
    return layout.aligned && (bytes.first | (bytes.last + 1)) % 4 == 0;
}

PIXEL_TEMPLATE uint32_t share_of_words(const PIXELS &, range bytes)
{
    return share_of<run<Sample, PIXELS::LENGTH>::WORDS>({bytes.first >> 2, bytes.last >> 2});
}

TURN_TEMPLATE void fetch_samples(PIXELS &pixels, typename PIXELS::slot &slot, int y, range across, range down)
{
    const range bytes = bytes_of(pixels, across);
    if (PLAIN || __builtin_expect(moves_in_words(pixels.layout, bytes), 1)) {
        each_pixel_run(pixels, [&](int row, int part, uintptr_t address) {
            fetch_units<1>(holds(down, y + row), slot[row][part], address, share_of_words(pixels, bytes));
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

/* Unsigned samples with every bit of their type cannot misfit, and have a level shift that is cheap to make. */
PIXEL_TEMPLATE bool fill_their_type(const PIXELS &pixels)
{
    return !pixels.layout.signed_type && pixels.depth.shift == TOP_BIT<Sample>;
}

/* With bands of floats the kernel waits for memory, and has no registers to spare. */
PIXEL_TEMPLATE bool are_plain(const PIXELS &pixels, range columns)
{
    return QUANTISED<typename Shape::detail, Shape> && fill_their_type(pixels) &&
           moves_in_words(pixels.layout, bytes_of(pixels, columns));
}

template <typename Sample, int LENGTH> DWT_DEVICE int32_t shifted_down(const run<Sample, LENGTH> &packed, int i)
{
    if constexpr (sizeof(Sample) == 1)
        return (int32_t)__dp4a(packed.words[i / 4], 1u << i % 4 * 8, (uint32_t)-TOP_BIT<Sample>);
    return element_of(packed, i) - TOP_BIT<Sample>;
}

/* Rounds value(0), value(1) and so on to samples that fill their type. */
template <typename Sample, int LENGTH, typename Source> DWT_DEVICE run<Sample, LENGTH> rounded_run(Source value)
{
    constexpr int IN_WORD = 4 / sizeof(Sample);
    constexpr uint32_t LEVEL_SHIFTS = sizeof(Sample) == 1 ? 0x80808080u : 0x80008000u;
    run<Sample, LENGTH> packed;
#pragma unroll
    for (int i = 0; i < packed.WORDS; i++)
        packed.words[i] =
            round_to_word<std::make_signed_t<Sample>>([&](int at) { return value(i * IN_WORD + at); }) ^ LEVEL_SHIFTS;
    return packed;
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

/* Only samples that were really loaded count as out of range. */
TURN_TEMPLATE typename Shape::rows take_samples(PIXELS &pixels, const typename PIXELS::slot &slot, int y, range across,
                                                range down)
{
    typedef value_of<typename Shape::stored> value_type;
    typename Shape::rows rows;
    if (PLAIN || __builtin_expect(fill_their_type(pixels), 1)) {
        each_value(rows, [&](value_type &value, int c, int row, int x) {
            value = (value_type)shifted_down(slot[row][c / TOGETHER].lanes[lane_index()], x * TOGETHER + c % TOGETHER);
        });
    } else {
        const int32_t sign = pixels.layout.signed_type ? TOP_BIT<Sample> : 0;
        bool out_of_range = false;
        each_value(rows, [&](value_type &value, int c, int row, int x) {
            const int32_t bits = element_of(slot[row][c / TOGETHER].lanes[lane_index()], x * TOGETHER + c % TOGETHER);
            bool misfit = false;
            value = (value_type)(check_sample((bits ^ sign) - sign, pixels.depth, misfit) - pixels.depth.shift);
            out_of_range |= misfit & holds(down, y + row) & holds(across, lane_index() * Shape::N + x);
        });
        if (out_of_range)
            *pixels.out_of_range = 1;
    }
    each_colour(rows, [](value_type &red, value_type &green, value_type &blue) { from_rgb(red, green, blue); });
    return rows;
}

TURN_TEMPLATE void store_samples(PIXELS &pixels, typename Shape::rows rows, int y, const warp_place &place)
{
    each_colour(rows, [](auto &luma, auto &blue, auto &red) { to_rgb(luma, blue, red); });
    run<Sample, PIXELS::LENGTH> runs[2][PIXELS::PARTS];
    const auto value = [&](int i, int at) { return rows.at[i / 2 + at % TOGETHER][i % 2][at / TOGETHER]; };
    if (std::is_same_v<typename Shape::stored, float> && (PLAIN || fill_their_type(pixels))) {
#pragma unroll
        for (int i = 0; i < 2 * pixels.PARTS; i++)
            runs[i % 2][i / 2] = rounded_run<Sample, PIXELS::LENGTH>([&](int at) { return value(i, at); });
    } else {
#pragma unroll
        for (int i = 0; i < 2 * pixels.PARTS; i++)
            runs[i % 2][i / 2] =
                pack_run<Sample, PIXELS::LENGTH>([&](int at) { return to_sample(value(i, at), pixels.depth); });
    }
    const range bytes = bytes_of(pixels, place.columns);
    if (PLAIN || __builtin_expect(moves_in_words(pixels.layout, bytes), 1)) {
        each_pixel_run(pixels, [&](int row, int part, uintptr_t address) {
            store_units<1>(holds(place.rows, y + row), runs[row][part], address, share_of_words(pixels, bytes));
        });
        return;
    }
    each_pixel_run(pixels, [&](int row, int part, uintptr_t address) {
        store_bytes(holds(place.rows, y + row), runs[row][part], address, bytes);
    });
}

#undef PIXEL_TEMPLATE
#undef TURN_TEMPLATE
#undef PIXELS

#endif
