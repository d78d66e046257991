/*
 * Pairs of rows from and to 8- or 16-bit pixels, for the level that touches them. The size of a sample and the order
 * of components are chosen by branches that the whole warp takes alike, which keeps the kernels few.
 */
#ifndef DWT_KERNELS_CUDA_WAVELET_PIXELS_CUH
#define DWT_KERNELS_CUDA_WAVELET_PIXELS_CUH

#include "kernels/cuda/wavelet/colour.cuh"
#include "kernels/cuda/wavelet/level.cuh"

typedef struct warp_pixels {
    dwt_pass_array array;
    dwt_pass_pixels layout;
    sample_range depth;
    bool wide, colour;
} warp_pixels;

template <int C> DWT_DEVICE bool is_interleaved(const dwt_pass_pixels &layout)
{
    return C != 3 || layout.interleaved;
}

template <int C> DWT_DEVICE warp_pixels open_pixels(const dwt_cuda_pass &pass, const warp_place &place)
{
    const dwt_pass_pixels &layout = pass.lifting.pixels;
    const int size = (int)dwt_sample_bytes(layout.type);
    const int pixel_size = is_interleaved<C>(layout) ? C * size : size;
    return {from_corner(pass.lifting.samples, place.x, place.y, place.plane, pixel_size), layout,
            range_of(layout.sampling), size == 2, pass.colour};
}

/* TOGETHER components lie side by side, so a row is in C / TOGETHER parts. */
DWT_DEVICE uintptr_t part_of_row(const warp_pixels &pixels, int part, int y)
{
    return row_of(pixels.array, y, 0) + (part ? pixels.layout.offsets[part] : 0);
}

template <typename Sample, int TOGETHER, int C, int N>
DWT_DEVICE void load_pixel_words(const warp_pixels &pixels, row_pair<int32_t, C, N> &samples, int y, range across,
                                 range down)
{
    typedef run<Sample, TOGETHER * N> pixel_run;
    pixel_run runs[C / TOGETHER][2] = {};
#pragma unroll
    for (int i = 0; i < 2 * C / TOGETHER; i++) {
        const int part = i / 2, row = i % 2;
        const uint32_t *words = global_pointer<const uint32_t>(part_of_row(pixels, part, y + row));
        if (holds(down, y + row) && run_meets<N>(across)) {
#pragma unroll
            for (int w = 0; w < pixel_run::WORDS; w++)
                runs[part][row].words[w] = words[IMUL(lane_index(), pixel_run::WORDS) + w];
        }
    }
    each_value(samples, [&](int32_t &sample, int c, int row, int x) {
        sample = element_of(runs[c / TOGETHER][row], x * TOGETHER + c % TOGETHER);
    });
}

template <typename Sample, int TOGETHER, int C, int N>
DWT_DEVICE void load_pixels_as(const warp_pixels &pixels, row_pair<int32_t, C, N> &samples, int y, range across,
                               range down)
{
    if (pixels.layout.aligned && !is_ragged<N>(across)) {
        load_pixel_words<Sample, TOGETHER>(pixels, samples, y, across, down);
        return;
    }
    const int corner = IMUL(lane_index(), N);
    each_value(samples, [&](int32_t &sample, int c, int row, int x) {
        const Sample *part = global_pointer<const Sample>(part_of_row(pixels, c / TOGETHER, y + row));
        const bool inside = holds(down, y + row) && holds(across, corner + x);
        sample = inside ? (part + corner * TOGETHER)[x * TOGETHER + c % TOGETHER] : 0;
    });
}

/* Samples come in as unsigned. This gives them their sign, and tests any that can be out of range. */
template <int C, int N>
DWT_DEVICE void check_pixels(const warp_pixels &pixels, row_pair<int32_t, C, N> &samples, bool &out_of_range)
{
    const int32_t top_bit = pixels.wide ? 0x8000 : 0x80;
    const int32_t sign = dwt_sample_is_signed(pixels.layout.type) ? top_bit : 0;
    if (sign || pixels.depth.shift != top_bit) {
        each_value(samples, [&](int32_t &sample, int, int, int) {
            sample = check_sample((sample ^ sign) - sign, pixels.depth, out_of_range);
        });
    }
}

/* Rows y and y + 1, as far as they lie in the two ranges. */
template <typename Value, int C, int N>
DWT_DEVICE row_pair<Value, C, N> load_pixels(const warp_pixels &pixels, int y, range across, range down,
                                             bool &out_of_range)
{
    row_pair<int32_t, C, N> samples;
    if (is_interleaved<C>(pixels.layout))
        pixels.wide ? load_pixels_as<uint16_t, C>(pixels, samples, y, across, down)
                    : load_pixels_as<uint8_t, C>(pixels, samples, y, across, down);
    else if constexpr (C == 3)
        pixels.wide ? load_pixels_as<uint16_t, 1>(pixels, samples, y, across, down)
                    : load_pixels_as<uint8_t, 1>(pixels, samples, y, across, down);
    check_pixels(pixels, samples, out_of_range);
    row_pair<Value, C, N> rows;
    each_value(rows, [&](Value &value, int c, int row, int x) {
        value = (Value)(samples.at[c][row][x] - pixels.depth.shift);
    });
    if constexpr (C >= 3) {
        if (pixels.colour) {
#pragma unroll
            for (int i = 0; i < 2 * N; i++)
                from_rgb(rows.at[0][i / N][i % N], rows.at[1][i / N][i % N], rows.at[2][i / N][i % N]);
        }
    }
    return rows;
}

template <typename Sample, int TOGETHER, int C, int N>
DWT_DEVICE void store_pixels_as(const warp_pixels &pixels, const row_pair<int32_t, C, N> &samples, int y,
                                const warp_place &place)
{
    constexpr int PIXEL_SIZE = TOGETHER * sizeof(Sample);
    const int start = IMUL(place.columns.first, PIXEL_SIZE), end = IMUL(place.columns.last + 1, PIXEL_SIZE);
    const bool in_words = pixels.layout.aligned && (start | end) % 4 == 0;
#pragma unroll
    for (int i = 0; i < 2 * C / TOGETHER; i++) {
        const int part = i / 2, row = i % 2;
        if (!holds(place.rows, y + row))
            continue;
        const auto packed = pack_run<Sample, TOGETHER * N>(
            [&](int at) { return samples.at[part + at % TOGETHER][row][at / TOGETHER]; });
        const uintptr_t address = part_of_row(pixels, part, y + row);
        if (in_words)
            store_through_stage<uint32_t>(packed, address, {start / 4, end / 4 - 1});
        else
            store_through_stage<uint8_t>(packed, address, {start, end - 1});
    }
}

/* Stores the warp's part of rows y and y + 1. All lanes take part. */
template <typename Value, int C, int N>
DWT_DEVICE void store_pixels(const warp_pixels &pixels, row_pair<Value, C, N> rows, int y, const warp_place &place)
{
    if constexpr (C >= 3) {
        if (pixels.colour) {
#pragma unroll
            for (int i = 0; i < 2 * N; i++)
                to_rgb(rows.at[0][i / N][i % N], rows.at[1][i / N][i % N], rows.at[2][i / N][i % N]);
        }
    }
    row_pair<int32_t, C, N> samples;
    each_value(samples,
               [&](int32_t &sample, int c, int row, int x) { sample = to_sample(rows.at[c][row][x], pixels.depth); });
    if (is_interleaved<C>(pixels.layout))
        pixels.wide ? store_pixels_as<uint16_t, C>(pixels, samples, y, place)
                    : store_pixels_as<uint8_t, C>(pixels, samples, y, place);
    else if constexpr (C == 3)
        pixels.wide ? store_pixels_as<uint16_t, 1>(pixels, samples, y, place)
                    : store_pixels_as<uint8_t, 1>(pixels, samples, y, place);
}

#endif
