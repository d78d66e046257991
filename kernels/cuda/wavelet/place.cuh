/*
 * Where a warp works. It takes a swath of columns, a few to a lane, and walks down a chunk of rows. Once it has found
 * its place, every coordinate is an int that counts from its own corner, which is even on every level that it lifts.
 *
 * The filters are symmetric, so a warp may as well see the plane upside down. Every other chunk of a pair does: two
 * neighbours then read the rows that both need at the same time, and those come from memory once.
 */
#ifndef DWT_KERNELS_CUDA_WAVELET_PLACE_CUH
#define DWT_KERNELS_CUDA_WAVELET_PLACE_CUH

#include "kernels/cuda/warp.cuh"
#include "kernels/cuda/wavelet/lift.h"

/* The arguments of every kernel. */
typedef struct lift_list {
    dwt_cuda_lift first;
    const dwt_cuda_lift *table;
    uint32_t count, warps;
} lift_list;

typedef void (*lift_kernel)(lift_list list);

extern "C" {
lift_kernel dwt_cuda_analysis_kernel(dwt_lift_form form);
lift_kernel dwt_cuda_synthesis_kernel(dwt_lift_form form);
lift_kernel dwt_cuda_conversion_kernel(dwt_coefficient_type type, bool inverse);
lift_kernel dwt_cuda_copy_kernel(void);
}

/* What coefficients of a type are lifted as. */
template <typename Stored> using value_of = decltype(+Stored());

/* Both ends are included, since both are mirrors. */
typedef struct range {
    int first, last;
} range;

typedef struct warp_place {
    int64_t x, y; /* its corner, halo included */
    uint32_t plane;
    bool upwards;        /* its rows count up the plane */
    range columns, rows; /* what it has to produce */
} warp_place;

DWT_DEVICE int lane_index()
{
    return (int)dwt_lane();
}

DWT_DEVICE bool holds(range line, int at)
{
    return (at >= line.first) & (at <= line.last);
}

DWT_DEVICE range overlap(range a, range b)
{
    return {DWT_MAX(a.first, b.first), DWT_MIN(a.last, b.last)};
}

/* What a line's even or odd samples become in their band. */
DWT_DEVICE range half_range(range line, int parity)
{
    return {(line.first + 1 - parity) >> 1, (line.last - parity) >> 1};
}

/* Ends that are out of the warp's reach are brought in to where an int holds them. */
DWT_DEVICE range local_range(uint32_t start, uint32_t end, int64_t corner)
{
    const int64_t far = 1 << 20;
    const int64_t first = start - corner;
    const int64_t past = end - corner;
    return {(int)DWT_MAX(first, -far), (int)DWT_MIN(past, far) - 1};
}

/* The rows of a rectangle that lies `depth` levels down. */
DWT_DEVICE range local_rows(dwt_rect rect, const warp_place &place, int depth)
{
    const range rows = local_range(rect.y0, rect.y1, place.y >> depth);
    return place.upwards ? range{-rows.last, -rows.first} : rows;
}

/* The array as the warp sees it, with its corner at (x, y) of a plane. */
DWT_DEVICE dwt_lift_array from_corner(dwt_lift_array array, int64_t x, int64_t y, uint32_t plane, int element_size)
{
    array.origin += x * element_size + y * array.row + plane * array.plane;
    return array;
}

/* Lifts are mostly of one size, so the first guess is mostly right. */
DWT_DEVICE const dwt_cuda_lift *search_table(const lift_list &list, uint32_t warp)
{
    uint32_t low = 0, high = list.count - 1;
    uint32_t at = DWT_MIN(warp / list.first.grid.warps, high);
    for (;; at = (low + high) / 2) {
        const dwt_launch_grid &grid = list.table[at].grid;
        if (warp - grid.first_warp < grid.warps)
            return &list.table[at];
        if (warp < grid.first_warp)
            high = at - 1;
        else
            low = at + 1;
    }
}

template <dwt_lift_kind KIND> DWT_DEVICE warp_place place_in(const dwt_cuda_lift &lift, uint32_t warp)
{
    constexpr int COLUMNS = DWT_LIFT_COLUMNS(KIND);
    constexpr uint32_t ROW_STEP = KIND == DWT_LIFT_PAIR ? 4 : 2;
    const dwt_launch_grid &grid = lift.grid;
    const uint32_t swath = (warp - grid.first_warp) % grid.swaths;
    const uint32_t chunk = (warp - grid.first_warp) / grid.swaths;
    const int margin = IMUL(grid.halo, COLUMNS);
    const int width = DWT_WARP * COLUMNS - 2 * margin;
    warp_place place;
    place.x = lift.wanted.x0 / COLUMNS * COLUMNS + (int64_t)swath * width - margin;
    place.upwards = KIND == DWT_LIFT_PAIR && chunk % grid.chunks % 2;
    place.y = lift.wanted.y0 / ROW_STEP * ROW_STEP + (int64_t)(chunk % grid.chunks + place.upwards) * grid.rows;
    place.plane = chunk / grid.chunks;
    place.columns = overlap({margin, margin + width - 1}, local_range(lift.wanted.x0, lift.wanted.x1, place.x));
    place.rows = overlap({place.upwards, grid.rows - !place.upwards}, local_rows(lift.wanted, place, 0));
    return place;
}

/* Returns false to the spare warps of the last block. */
template <dwt_lift_kind KIND> DWT_DEVICE bool find_work(const lift_list &list, dwt_cuda_lift &lift, warp_place &place)
{
    /* The shuffle shows the compiler that the lanes agree, so that it keeps them together at branches. */
    const uint32_t warp = blockIdx.x * DWT_LIFT_WARPS + __shfl_sync(DWT_ALL_LANES, threadIdx.x / DWT_WARP, 0);
    if (warp >= list.warps)
        return false;
    lift = list.first;
    /* A pair is always alone in its launch, so what it knows of its arrays takes no registers. */
    if (KIND != DWT_LIFT_PAIR && list.table)
        lift = *search_table(list, warp);
    place = place_in<KIND>(lift, warp);
    return true;
}

#define EARLY_ARCHITECTURE 900

/* A launch may start, and find its work, while the one before still runs. This must precede any use of the arrays. */
DWT_DEVICE void await_inputs()
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= EARLY_ARCHITECTURE
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

#endif
