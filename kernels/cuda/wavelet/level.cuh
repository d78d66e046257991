/*
 * One level as a warp sees it: where its lines end, and how pairs of rows go to and come from its four bands and the
 * plane above them. Each array is followed by a cursor, which is the address of this lane's run in the row at hand.
 */
#ifndef DWT_KERNELS_CUDA_WAVELET_LEVEL_CUH
#define DWT_KERNELS_CUDA_WAVELET_LEVEL_CUH

#include "kernels/cuda/wavelet/lifting.cuh"
#include "kernels/cuda/wavelet/traffic.cuh"

/*
 * What a kernel knows of a level when it is compiled. The finer of a pair has no LL band in memory, and the other three
 * are quantised if their type is not the LL band's.
 */
template <typename Coefficient, int COMPONENTS, int COLUMNS, bool IS_UNALIGNED = false, bool STORES_LOW = true,
          typename Detail = Coefficient>
struct level_shape {
    static constexpr int C = COMPONENTS, N = COLUMNS, S = STEPS<value_of<Coefficient>>;
    static constexpr bool UNALIGNED = IS_UNALIGNED, HAS_LOW = STORES_LOW;
    typedef Coefficient stored;
    typedef Detail detail;
    typedef row_pair<value_of<stored>, C, N> rows;
    struct band_slot {
        warp_runs<stored, N / 2> low[C];
        warp_runs<detail, N / 2> details[3][C];
    };
};

template <typename Shape> struct warp_level {
    range across, down;      /* the span */
    range columns, rows;     /* the part of it that is this warp's to produce */
    dwt_lift_array bands[4]; /* cursors, by orientation */
    float factors[3];
    row_window<value_of<typename Shape::stored>, Shape::C, Shape::N> window;
};

/* A cursor at the warp's row y, for lanes that hold N elements each. */
template <int N>
DWT_DEVICE dwt_lift_array cursor_at(dwt_lift_array array, const warp_place &place, int shift, int y, int element_size)
{
    return from_corner(array, (place.x >> shift) + IMUL(lane_index(), N), (place.y >> shift) + y, place.plane,
                       element_size);
}

/* `depth` is 0 for the first level of the lift. The bands' cursors start at its row y, which is even. */
template <typename Shape>
DWT_DEVICE warp_level<Shape> open_level(const dwt_lift_operands &lift, const warp_place &place, int depth, int y)
{
    const dwt_lift_level &source = lift.levels[depth];
    warp_level<Shape> level = {};
    level.across = local_range(source.span.x0, source.span.x1, place.x >> depth);
    level.down = local_range(source.span.y0, source.span.y1, place.y >> depth);
    level.columns = depth ? half_range(place.columns, 0) : place.columns;
    level.rows = depth ? half_range(place.rows, 0) : place.rows;
#pragma unroll
    for (int band = 0; band < 4; band++) {
        const dwt_lift_array array =
            band ? dwt_lift_array{source.details[band - 1], source.row, source.plane} : lift.low;
        level.bands[band] = cursor_at<Shape::N / 2>(
            array, place, depth + 1, y >> 1, band ? sizeof(typename Shape::detail) : sizeof(typename Shape::stored));
    }
#pragma unroll
    for (int i = 0; i < 3; i++)
        level.factors[i] = lift.factors[i];
    return level;
}

/* Calls visit(band, component, element) for each band in memory. Only the type of `element` counts. */
template <typename Shape, typename Visit> DWT_DEVICE void each_band(Visit visit)
{
#pragma unroll
    for (int c = 0; c < Shape::C * Shape::HAS_LOW; c++)
        visit(DWT_BAND_LL, c, typename Shape::stored());
#pragma unroll
    for (int i = 0; i < 3 * Shape::C; i++)
        visit(DWT_BAND_HL + i / Shape::C, i % Shape::C, typename Shape::detail());
}

/* The address of this lane's run. After the last component the cursor goes on to the band's next row. */
template <typename Shape> DWT_DEVICE uintptr_t next_run(warp_level<Shape> &level, int band, int c)
{
    dwt_lift_array &cursor = level.bands[band];
    const uintptr_t address = cursor.origin + c * cursor.plane;
    if (c == Shape::C - 1)
        cursor.origin += cursor.row;
    return address;
}

template <typename Element, typename Shape> DWT_DEVICE auto &runs_in(typename Shape::band_slot &slot, int band, int c)
{
    return *(warp_runs<Element, Shape::N / 2> *)(band ? (void *)&slot.details[band - 1][c] : (void *)&slot.low[c]);
}

template <typename Element, typename Shape>
constexpr bool QUANTISED = sizeof(Element) != sizeof(typename Shape::stored);

/* dwt_quantise(), with the sign. Bands cannot reach the ceiling if there is a guard bit. */
DWT_DEVICE int32_t quantise(float coefficient, float inverse_step)
{
    return (int32_t)(coefficient * inverse_step);
}

/* Stores the warp's part of rows y and y + 1. */
template <typename Shape> DWT_DEVICE void store_bands(warp_level<Shape> &level, const typename Shape::rows &rows, int y)
{
    each_band<Shape>([&](int band, int c, auto element) {
        const auto packed = pack_run<decltype(element), Shape::N / 2>([&](int x) {
            const auto value = rows.at[c][band / 2][2 * x + band % 2];
            if constexpr (QUANTISED<decltype(element), Shape>)
                return quantise(value, level.factors[band - 1]);
            else
                return value;
        });
        store_run<Shape::UNALIGNED>(holds(level.rows, y + band / 2), packed, next_run(level, band, c),
                                    half_range(level.columns, band % 2));
    });
}

/* Starts to fetch those of rows y and y + 1 that are `needed`. */
template <typename Shape>
DWT_DEVICE void fetch_bands(warp_level<Shape> &level, typename Shape::band_slot &slot, int y, range needed)
{
    each_band<Shape>([&](int band, int c, auto element) {
        fetch_runs<Shape::UNALIGNED>(holds(overlap(needed, level.down), y + band / 2),
                                     runs_in<decltype(element), Shape>(slot, band, c), next_run(level, band, c),
                                     half_range(level.across, band % 2));
    });
}

template <typename Shape>
DWT_DEVICE typename Shape::rows take_bands(const warp_level<Shape> &level, typename Shape::band_slot &slot)
{
    typename Shape::rows rows = {};
    each_band<Shape>([&](int band, int c, auto element) {
        const auto packed = runs_in<decltype(element), Shape>(slot, band, c).lanes[lane_index()];
#pragma unroll
        for (int x = 0; x < Shape::N / 2; x++) {
            auto &value = rows.at[c][band / 2][2 * x + band % 2];
            value = element_of(packed, x);
            if constexpr (QUANTISED<decltype(element), Shape>)
                value *= level.factors[band - 1];
        }
    });
    return rows;
}

/* The samples above a level, when they are a plane of its coefficients' type. pixels.cuh has the other kind. */
template <typename Shape> struct plane_samples {
    dwt_lift_array cursor;
    typedef warp_runs<typename Shape::stored, Shape::N> slot[2];
};

template <typename Shape>
DWT_DEVICE void open_samples(plane_samples<Shape> &plane, const dwt_cuda_lift &lift, const warp_place &place, int y)
{
    plane.cursor = cursor_at<Shape::N>(lift.lifting.samples, place, 0, y, sizeof(typename Shape::stored));
}

/* Starts to fetch the next two rows, y and y + 1, as far as they lie in the ranges. */
template <typename Shape>
DWT_DEVICE void fetch_samples(plane_samples<Shape> &plane, typename plane_samples<Shape>::slot &slot, int y,
                              range across, range down)
{
#pragma unroll
    for (int row = 0; row < 2; row++, plane.cursor.origin += plane.cursor.row)
        fetch_runs<Shape::UNALIGNED>(holds(down, y + row), slot[row], plane.cursor.origin, across);
}

template <typename Shape>
DWT_DEVICE typename Shape::rows take_samples(plane_samples<Shape> &, const typename plane_samples<Shape>::slot &slot,
                                             int, range, range)
{
    const run<typename Shape::stored, Shape::N> runs[] = {slot[0].lanes[lane_index()], slot[1].lanes[lane_index()]};
    typename Shape::rows rows;
    each_value(rows, [&](auto &value, int, int row, int x) { value = element_of(runs[row], x); });
    return rows;
}

/* Stores the warp's part of the next two rows, y and y + 1. All lanes take part. */
template <typename Shape>
DWT_DEVICE void store_samples(plane_samples<Shape> &plane, const typename Shape::rows &rows, int y,
                              const warp_place &place)
{
#pragma unroll
    for (int row = 0; row < 2; row++, plane.cursor.origin += plane.cursor.row) {
        const auto packed = pack_run<typename Shape::stored, Shape::N>([&](int x) { return rows.at[0][row][x]; });
        store_run<Shape::UNALIGNED>(holds(place.rows, y + row), packed, plane.cursor.origin, place.columns);
    }
}

#endif
