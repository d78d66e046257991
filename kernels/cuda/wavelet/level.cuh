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
    /* A loop for plain turns nearly doubles a kernel. The others wait for memory, and would gain little by it. */
    static constexpr bool HAS_PLAIN_TURNS = S == DWT_97_REACH && !UNALIGNED;
    typedef Coefficient stored;
    typedef Detail detail;
    typedef row_pair<value_of<stored>, C, N> rows;
    typedef band_rows<stored, N / 2, C, UNALIGNED> low_rows;
    typedef band_rows<detail, N / 2, C, UNALIGNED> detail_rows;
    struct detail_slot {
        detail_rows details[3];
    };
    struct whole_slot : detail_slot {
        low_rows low;
    };
    typedef std::conditional_t<HAS_LOW, whole_slot, detail_slot> band_slot;
    struct band_runs {
        run<stored, N / 2> low[C];
        run<detail, N / 2> details[3][C];
    };
};

template <typename Shape> struct warp_level {
    range across, down;      /* the span */
    range rows;              /* those of it that are this warp's to produce */
    uint32_t shares;         /* a byte a band */
    int band_x;              /* the low bits of the corner's place in the bands */
    dwt_lift_array bands[4]; /* cursors, by orientation */
    float factors[3];
    row_window<value_of<typename Shape::stored>, Shape::C, Shape::N> window;
};

/* A cursor at the warp's row y, for lanes that hold N elements each. Going up, high rows start before the corner. */
template <int N>
DWT_DEVICE dwt_lift_array cursor_at(dwt_lift_array array, const warp_place &place, int shift, int y, int element_size,
                                    bool has_high_rows = false)
{
    array = from_corner(array, (place.x >> shift) + IMUL(lane_index(), N),
                        (place.y >> shift) + (place.upwards ? -y - has_high_rows : y), place.plane, element_size);
    array.row = place.upwards ? -array.row : array.row;
    return array;
}

/* `depth` is 0 for the first level of the lift. The bands' cursors start at its row y, which is even. */
template <typename Shape>
DWT_DEVICE warp_level<Shape> open_level(const dwt_lift_operands &lift, const warp_place &place, int depth, int y)
{
    const dwt_lift_level &source = lift.levels[depth];
    warp_level<Shape> level = {};
    level.across = local_range(source.span.x0, source.span.x1, place.x >> depth);
    level.down = local_rows(source.span, place, depth);
    level.band_x = (int)(place.x >> (depth + 1) & (DWT_LIFT_ALIGNMENT - 1));
    level.rows = depth ? half_range(place.rows, 0) : place.rows;
#pragma unroll
    for (int band = 0; band < 4; band++) {
        const dwt_lift_array array =
            band ? dwt_lift_array{source.details[band - 1], source.row, source.plane} : lift.low;
        level.bands[band] =
            cursor_at<Shape::N / 2>(array, place, depth + 1, y >> 1,
                                    band ? sizeof(typename Shape::detail) : sizeof(typename Shape::stored), band / 2);
    }
#pragma unroll
    for (int i = 0; i < 3; i++)
        level.factors[i] = lift.factors[i];
    return level;
}

/* The y for which lift_rows() and lift_columns() are PLAIN. */
template <typename Shape> DWT_DEVICE range plain_rows(const warp_level<Shape> &level)
{
    return Shape::HAS_PLAIN_TURNS && !is_ragged<Shape::N>(level.across) ? middle_of<Shape::S>(level.down) : no_turns();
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

template <typename Element, typename Shape>
constexpr bool QUANTISED = sizeof(Element) != sizeof(typename Shape::stored);

/* dwt_quantise(), with the sign. Bands cannot reach the ceiling if there is a guard bit. */
DWT_DEVICE int32_t quantise(float coefficient, float inverse_step)
{
    return (int32_t)(coefficient * inverse_step);
}

/* open_level(), for store_bands(). */
template <typename Shape>
DWT_DEVICE warp_level<Shape> open_level_to_store(const dwt_lift_operands &lift, const warp_place &place, int depth,
                                                 int y)
{
    auto level = open_level<Shape>(lift, place, depth, y);
    const range columns = depth ? half_range(place.columns, 0) : place.columns;
    each_band<Shape>([&](int band, int, auto element) {
        level.shares |= share_of_runs<Shape::UNALIGNED, decltype(element), Shape::N / 2>(half_range(columns, band % 2))
                        << 8 * band;
    });
    level.shares = once_only(level.shares);
    return level;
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
                                    level.shares >> 8 * band);
    });
}

/* open_level(), for fetch_bands(). */
template <typename Shape>
DWT_DEVICE warp_level<Shape> open_level_to_fetch(const dwt_lift_operands &lift, const warp_place &place, int depth,
                                                 int y)
{
    auto level = open_level<Shape>(lift, place, depth, y);
#pragma unroll
    for (int band = 0; band < 4; band++) {
        typedef typename Shape::low_rows low;
        typedef typename Shape::detail_rows detail;
        const ptrdiff_t plane = level.bands[band].plane;
        const range elements = half_range(level.across, band % 2);
        level.bands[band].origin +=
            band ? detail::to_first_unit(level.band_x, plane) : low::to_first_unit(level.band_x, plane);
        level.shares |= (band ? detail::share(level.band_x, elements) : low::share(level.band_x, elements)) << 8 * band;
    }
    level.shares = once_only(level.shares);
    return level;
}

/* Asks the cache for the details of the `needed` rows, which need not wait for the launch before. */
template <typename Shape> DWT_DEVICE void prefetch_details(const warp_level<Shape> &level, int y, range needed)
{
#pragma unroll 1
    for (ptrdiff_t offset = 0; y <= needed.last; y += 2, offset += level.bands[DWT_BAND_HL].row) {
#pragma unroll
        for (int band = DWT_BAND_HL; band <= DWT_BAND_HH; band++) {
            if (holds(overlap(needed, level.down), y + band / 2) && level.shares >> 8 * band & 1)
                prefetch_line(level.bands[band].origin + offset);
        }
    }
}

/* Starts to fetch those of rows y and y + 1 that are `needed`. */
template <typename Shape>
DWT_DEVICE void fetch_bands(warp_level<Shape> &level, typename Shape::band_slot &slot, int y, range needed)
{
    const auto fetch = [&](int band, auto &rows) {
        rows.fetch(holds(overlap(needed, level.down), y + band / 2), level.bands[band].origin,
                   level.shares >> 8 * band);
        level.bands[band].origin += level.bands[band].row;
    };
    if constexpr (Shape::HAS_LOW)
        fetch(DWT_BAND_LL, slot.low);
#pragma unroll
    for (int i = 0; i < 3; i++)
        fetch(DWT_BAND_HL + i, slot.details[i]);
}

template <typename Shape>
DWT_DEVICE typename Shape::band_runs take_bands(const warp_level<Shape> &level, const typename Shape::band_slot &slot)
{
    typename Shape::band_runs runs = {};
#pragma unroll
    for (int c = 0; c < Shape::C; c++) {
        if constexpr (Shape::HAS_LOW)
            runs.low[c] = slot.low.own_run(c, level.band_x);
#pragma unroll
        for (int i = 0; i < 3; i++)
            runs.details[i][c] = slot.details[i].own_run(c, level.band_x);
    }
    return runs;
}

/* By the whole warp. Whether any component but the first has a detail that is not zero. */
template <typename Shape> DWT_DEVICE bool has_chroma_details(const typename Shape::band_runs &runs)
{
    uint32_t any = 0;
#pragma unroll
    for (int i = 3; i < 3 * Shape::C; i++) {
#pragma unroll
        for (const uint32_t word : runs.details[i % 3][i / 3].words)
            any |= word;
    }
    return __any_sync(DWT_ALL_LANES, any);
}

/* Only the first DETAILED components have details. */
template <int DETAILED, typename Shape>
DWT_DEVICE typename Shape::rows unpack_bands(const warp_level<Shape> &level, const typename Shape::band_runs &runs)
{
    typename Shape::rows rows;
    each_value(rows, [&](auto &value, int c, int row, int x) {
        const int band = 2 * row + x % 2;
        if (band == DWT_BAND_LL)
            value = element_of(runs.low[c], x / 2);
        else if (c >= DETAILED)
            value = 0;
        else if constexpr (QUANTISED<typename Shape::detail, Shape>)
            value = float_of(runs.details[band - 1][c], x / 2) * level.factors[band - 1];
        else
            value = element_of(runs.details[band - 1][c], x / 2);
    });
    return rows;
}

/* The samples above a level, when they are a plane of its coefficients' type. pixels.cuh has the other kind. */
template <typename Shape> struct plane_samples {
    dwt_lift_array cursor;
    uint32_t share;
    typedef warp_runs<typename Shape::stored, Shape::N> slot[2];
};

/* For these `columns`, from row y on. */
template <typename Shape>
DWT_DEVICE void open_samples(plane_samples<Shape> &plane, const dwt_cuda_lift &lift, const warp_place &place, int y,
                             range columns)
{
    plane.share = once_only(share_of_runs<Shape::UNALIGNED, typename Shape::stored, Shape::N>(columns));
    plane.cursor = cursor_at<Shape::N>(lift.lifting.samples, place, 0, y, sizeof(typename Shape::stored));
}

/* Whether these columns can move in PLAIN turns. */
template <typename Shape> DWT_DEVICE bool are_plain(const plane_samples<Shape> &, range)
{
    return true;
}

/* Starts to fetch the next two rows, y and y + 1, as far as they lie in the ranges. */
template <bool PLAIN, typename Shape>
DWT_DEVICE void fetch_samples(plane_samples<Shape> &plane, typename plane_samples<Shape>::slot &slot, int y, range,
                              range down)
{
#pragma unroll
    for (int row = 0; row < 2; row++, plane.cursor.origin += plane.cursor.row)
        fetch_runs<Shape::UNALIGNED>(holds(down, y + row), slot[row], plane.cursor.origin, plane.share);
}

template <bool PLAIN, typename Shape>
DWT_DEVICE typename Shape::rows take_samples(plane_samples<Shape> &, const typename plane_samples<Shape>::slot &slot,
                                             int, range, range)
{
    const run<typename Shape::stored, Shape::N> runs[] = {slot[0].lanes[lane_index()], slot[1].lanes[lane_index()]};
    typename Shape::rows rows;
    each_value(rows, [&](auto &value, int, int row, int x) { value = element_of(runs[row], x); });
    return rows;
}

/* Stores the warp's part of the next two rows, y and y + 1. All lanes take part. */
template <bool PLAIN, typename Shape>
DWT_DEVICE void store_samples(plane_samples<Shape> &plane, const typename Shape::rows &rows, int y,
                              const warp_place &place)
{
#pragma unroll
    for (int row = 0; row < 2; row++, plane.cursor.origin += plane.cursor.row) {
        const auto packed = pack_run<typename Shape::stored, Shape::N>([&](int x) { return rows.at[0][row][x]; });
        store_run<Shape::UNALIGNED>(holds(place.rows, y + row), packed, plane.cursor.origin, plane.share);
    }
}

#endif
