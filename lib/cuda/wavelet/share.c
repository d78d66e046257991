/*
 * The launch plan. The width of a strip follows from the kernel, so what there is to choose is the height of a chunk.
 * A tall chunk spends less on the rows that only fill its window; a short one makes more warps, and ends sooner.
 */
#include "lib/cuda/wavelet/schedule.h"

typedef struct kernel_needs {
    uint16_t halo;                  /* lanes */
    uint16_t least_rows, most_rows; /* the least is also the step */
    uint16_t warps;                 /* to aim at, for each multiprocessor */
} kernel_needs;

/* One lane would be halo enough for a 5/3 pair, but two keep its stores to whole 32-byte sectors. */
static const kernel_needs needs_by_kind[DWT_PASS_KINDS] = {
    [DWT_PASS_LEVEL] = {1, 2, 16, 16},  [DWT_PASS_PAIR] = {2, 4, 128, 24}, [DWT_PASS_GREY] = {1, 2, 32, 24},
    [DWT_PASS_TRIPLE] = {1, 2, 32, 24}, [DWT_PASS_QUAD] = {1, 2, 32, 24},  [DWT_PASS_CONVERT] = {0, 2, 2, 64},
    [DWT_PASS_COPY] = {0, 2, 2, 64},
};

bool dwt_levels_pair_up(dwt_rect fine, dwt_rect coarse)
{
    return !dwt_rect_is_empty(coarse) && !dwt_rect_is_empty(fine);
}

/* A warp that holds whole lines needs no halo. */
static bool one_strip_holds(const dwt_cuda_pass *pass, dwt_pass_kind kind, uint64_t left, uint64_t right)
{
    for (unsigned depth = 0; depth <= (kind == DWT_PASS_PAIR); depth++) {
        const dwt_rect span = pass->lifting.levels[depth].span;
        if (span.x0 < left >> depth || span.x1 > right >> depth)
            return false;
    }
    return true;
}

static void cut_strips(dwt_cuda_pass *pass, dwt_pass_kind kind)
{
    const uint32_t columns = DWT_PASS_COLUMNS(kind);
    const uint32_t left = pass->wanted.x0 / columns * columns;
    uint16_t halo = needs_by_kind[kind].halo;
    if (halo && one_strip_holds(pass, kind, left, (uint64_t)left + DWT_WARP * columns))
        halo = 0;
    const uint32_t width = (DWT_WARP - 2 * halo) * columns;
    pass->share.halo = halo;
    pass->share.strips = DIVANDRND(pass->wanted.x1 - left, width);
}

/* Chunks are evened out, so that the last is no stub. Returns the pass's warps. */
static uint64_t cut_chunks(dwt_cuda_pass *pass, uint32_t step, uint32_t most_rows)
{
    const uint32_t steps = DIVANDRND(pass->wanted.y1 - pass->wanted.y0 / step * step, step);
    const uint32_t chunks = DIVANDRND(steps, most_rows / step);
    pass->share.chunks = chunks;
    pass->share.rows = (uint16_t)(DIVANDRND(steps, chunks) * step);
    return (uint64_t)pass->share.strips * chunks * pass->planes;
}

dwt_status dwt_share_passes(dwt_pass_launch *launch, const dwt_cuda_limits *limits, dwt_diag *diag)
{
    const kernel_needs *needs = &needs_by_kind[launch->kind];
    if (limits->threads_per_block < DWT_PASS_WARPS * DWT_WARP || limits->shared_per_block < DWT_PASS_SHARED_BYTES)
        return dwt_fail(diag, DWT_ERROR_DEVICE, "the wavelet needs blocks of %d threads with %d bytes of shared memory",
                        DWT_PASS_WARPS * DWT_WARP, DWT_PASS_SHARED_BYTES);

    uint64_t strip_rows = 0;
    for (dwt_cuda_pass *pass = launch->passes; pass < launch->passes + launch->count; pass++) {
        cut_strips(pass, launch->kind);
        strip_rows += (uint64_t)pass->share.strips * dwt_rect_height(pass->wanted) * pass->planes;
    }
    const uint64_t aim = limits->multiprocessors * DWT_MIN(needs->warps, limits->threads_per_multiprocessor / DWT_WARP);
    const uint64_t steps = DIVANDRND(strip_rows, aim * needs->least_rows);
    const uint32_t rows = (uint32_t)DWT_MIN(steps * needs->least_rows, needs->most_rows);

    launch->warps = 0;
    for (dwt_cuda_pass *pass = launch->passes; pass < launch->passes + launch->count; pass++) {
        const uint64_t warps = cut_chunks(pass, needs->least_rows, rows);
        if (warps > INT32_MAX - launch->warps)
            return dwt_fail(diag, DWT_ERROR_LIMIT, "a wavelet level needs more than 2^31 warps; split the work");
        pass->share.first_warp = launch->warps;
        pass->share.warps = (uint32_t)warps;
        launch->warps += (uint32_t)warps;
    }
    return DWT_OK;
}
