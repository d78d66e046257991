/*
 * The launch plan. The width of a strip follows from the kernel, so what there is to choose is the height of a chunk.
 * A tall chunk spends less on the rows that only fill its window; a short one makes more warps, and ends sooner.
 */
#include "lib/cuda/wavelet/schedule.h"

typedef struct kernel_needs {
    uint16_t halo;                  /* lanes */
    uint16_t least_rows, most_rows; /* the least is also the step */
    uint16_t lone_rows;             /* the most, if all the warps then run at once */
} kernel_needs;

/* One lane would be halo enough for a 5/3 pair, but two keep its stores to whole 32-byte sectors. */
static const kernel_needs needs_by_kind[DWT_PASS_KINDS] = {
    [DWT_PASS_LEVEL] = {1, 2, 16, 32},   [DWT_PASS_PAIR] = {2, 4, 64, 256}, [DWT_PASS_GREY] = {1, 2, 32, 64},
    [DWT_PASS_PLANAR] = {1, 2, 32, 160}, [DWT_PASS_RGB] = {1, 2, 32, 160},  [DWT_PASS_RGBA] = {1, 2, 32, 160},
    [DWT_PASS_CONVERT] = {0, 2, 2, 2},   [DWT_PASS_COPY] = {0, 2, 2, 2},
};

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
    const uint32_t most_steps = DWT_MAX(most_rows / step, 1u);
    const uint32_t chunks = DIVANDRND(steps, most_steps);
    pass->share.chunks = chunks;
    pass->share.rows = (uint16_t)(DIVANDRND(steps, chunks) * step);
    return (uint64_t)pass->share.strips * chunks * pass->planes;
}

/* While other workspaces keep the device busy, the work that short chunks repeat costs more than their speed gains. */
static uint32_t warps_to_fill(dwt_pass_kind kind, const dwt_cuda_limits *limits, bool shared_device)
{
    const uint32_t by_threads = limits->threads_per_multiprocessor / DWT_PASS_THREADS;
    const uint32_t blocks = DWT_MIN((uint32_t)DWT_PASS_BLOCKS(kind), by_threads);
    return limits->multiprocessors * blocks * DWT_PASS_WARPS / (shared_device ? 2 : 1);
}

/*
 * Warps that all run at once end together, and so can be long; that takes strips that are few enough to be cut evenly.
 * Otherwise the last warps run on a nearly idle device, and had better be short.
 */
static uint32_t choose_rows(const kernel_needs *needs, uint32_t warps, uint64_t strips, uint64_t strip_rows)
{
    const uint64_t whole_chunks = warps - DWT_MIN(strips, warps / 2);
    const uint64_t rows = DIVANDRND(strip_rows, whole_chunks * needs->least_rows) * needs->least_rows;
    return (uint32_t)(rows <= needs->lone_rows && strips <= warps / 8 ? rows : DWT_MIN(rows, needs->most_rows));
}

dwt_status dwt_share_passes(dwt_pass_launch *launch, const dwt_cuda_limits *limits, bool shared_device, dwt_diag *diag)
{
    const kernel_needs *needs = &needs_by_kind[launch->form.kind];
    if (limits->threads_per_block < DWT_PASS_THREADS || limits->shared_per_block < DWT_PASS_SHARED_BYTES)
        return dwt_fail(diag, DWT_ERROR_DEVICE, "the wavelet needs blocks of %d threads with %d bytes of shared memory",
                        DWT_PASS_THREADS, DWT_PASS_SHARED_BYTES);

    uint64_t strips = 0, strip_rows = 0;
    for (dwt_cuda_pass *pass = launch->passes; pass < launch->passes + launch->count; pass++) {
        cut_strips(pass, launch->form.kind);
        strips += (uint64_t)pass->share.strips * pass->planes;
        strip_rows += (uint64_t)pass->share.strips * pass->planes * dwt_rect_height(pass->wanted);
    }
    const uint32_t rows =
        choose_rows(needs, warps_to_fill(launch->form.kind, limits, shared_device), strips, strip_rows);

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
