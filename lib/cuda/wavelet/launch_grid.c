/*
 * The launch plan. The width of a swath follows from the kernel, so what there is to choose is the height of a chunk.
 * A tall chunk spends less on the rows that only fill its window; a short one makes more warps, and ends sooner.
 */
#include "lib/cuda/wavelet/launch_grid.h"

typedef struct kernel_needs {
    uint16_t halo;                  /* lanes */
    uint16_t least_rows, most_rows; /* the least is also the step */
    uint16_t lone_rows;             /* the most, if all the warps then run at once */
} kernel_needs;

/* One lane would be halo enough for a 5/3 pair, but two keep its stores to whole 32-byte sectors. */
static const kernel_needs needs_by_kind[DWT_LIFT_KINDS] = {
    [DWT_LIFT_LEVEL] = {1, 2, 16, 32},   [DWT_LIFT_PAIR] = {2, 4, 64, 256}, [DWT_LIFT_GREY] = {1, 2, 32, 64},
    [DWT_LIFT_PLANAR] = {1, 2, 32, 160}, [DWT_LIFT_RGB] = {1, 2, 32, 160},  [DWT_LIFT_RGBA] = {1, 2, 32, 160},
    [DWT_LIFT_CONVERT] = {0, 2, 2, 2},   [DWT_LIFT_COPY] = {0, 2, 2, 2},
};

/*
 * Memory is quickest when all warps are near each other, and store whole lines. A pair gets the short chunks and the
 * wide halo that this takes, as far as it has instructions to spare for them.
 */
static kernel_needs needs_of(const dwt_lift_launch *launch)
{
    const dwt_lift_form form = launch->form;
    kernel_needs needs = needs_by_kind[form.kind];
    if (form.kind != DWT_LIFT_PAIR || (form.unaligned && form.type == DWT_COEFFICIENT_F32))
        return needs;
    needs.lone_rows = 96;
    if (!form.unaligned && !launch->inverse)
        needs.halo = 4;
    if (form.type == DWT_COEFFICIENT_I32)
        needs.most_rows = form.unaligned ? 48 : 16;
    else if (!launch->inverse)
        needs.most_rows = 48;
    return needs;
}

/* A warp that holds whole lines needs no halo. */
static bool one_swath_holds(const dwt_cuda_lift *lift, dwt_lift_kind kind, uint64_t left, uint64_t right)
{
    for (unsigned depth = 0; depth <= (kind == DWT_LIFT_PAIR); depth++) {
        const dwt_rect span = lift->lifting.levels[depth].span;
        if (span.x0 < left >> depth || span.x1 > right >> depth)
            return false;
    }
    return true;
}

static void cut_swaths(dwt_cuda_lift *lift, dwt_lift_kind kind, uint16_t halo)
{
    const uint32_t columns = DWT_LIFT_COLUMNS(kind);
    const uint32_t left = lift->wanted.x0 / columns * columns;
    if (halo && one_swath_holds(lift, kind, left, (uint64_t)left + DWT_WARP * columns))
        halo = 0;
    const uint32_t width = (DWT_WARP - 2 * halo) * columns;
    lift->grid.halo = halo;
    lift->grid.swaths = DIVANDRND(lift->wanted.x1 - left, width);
}

/* Chunks are evened out, so that the last is no stub. Returns the lift's warps. */
static uint64_t cut_chunks(dwt_cuda_lift *lift, uint32_t step, uint32_t most_rows)
{
    const uint32_t steps = DIVANDRND(lift->wanted.y1 - lift->wanted.y0 / step * step, step);
    const uint32_t most_steps = DWT_MAX(most_rows / step, 1u);
    const uint32_t chunks = DIVANDRND(steps, most_steps);
    lift->grid.chunks = chunks;
    lift->grid.rows = (uint16_t)(DIVANDRND(steps, chunks) * step);
    return (uint64_t)lift->grid.swaths * chunks * lift->planes;
}

/* The blocks that a multiprocessor holds at once, by its registers, its threads and its shared memory. */
static dwt_status count_resident_blocks(const dwt_lift_launch *launch, const dwt_cuda_limits *limits, uint32_t *blocks,
                                        dwt_diag *diag)
{
    const size_t reserved = 1024; /* by CUDA, for each block */
    *blocks =
        DWT_MIN((uint32_t)DWT_LIFT_BLOCKS(launch->form.kind), limits->threads_per_multiprocessor / DWT_LIFT_THREADS);
    if (*blocks * (DWT_LIFT_SHARED_BYTES + reserved) <= limits->shared_per_multiprocessor)
        return DWT_OK;
    size_t shared;
    DWT_TRY(dwt_cuda_lift_shared_bytes(launch, &shared, diag));
    *blocks = (uint32_t)DWT_MAX(DWT_MIN(*blocks, limits->shared_per_multiprocessor / (shared + reserved)), 1u);
    return DWT_OK;
}

/*
 * Warps that all run at once end together, and so can be long; that takes swaths that are few enough to be cut evenly.
 * Otherwise the last warps run on a nearly idle device, and had better be short.
 */
static uint32_t choose_rows(const kernel_needs *needs, uint32_t warps, uint64_t swaths, uint64_t swath_rows)
{
    const uint64_t whole_chunks = warps - DWT_MIN(swaths, warps / 2);
    const uint64_t rows = DIVANDRND(swath_rows, whole_chunks * needs->least_rows) * needs->least_rows;
    return (uint32_t)(rows <= needs->lone_rows && swaths <= warps / 8 ? rows : DWT_MIN(rows, needs->most_rows));
}

/*
 * While other workspaces keep the device busy, the work that short chunks repeat costs more than their speed gains. A
 * small level would be little else.
 */
static uint32_t share_of_device(const dwt_lift_launch *launch, uint32_t warps, uint64_t swath_rows)
{
    const bool is_small = launch->form.kind == DWT_LIFT_LEVEL && swath_rows < 7ull * warps;
    return DWT_MAX(warps / (is_small ? 8 : 2), 1u);
}

dwt_status dwt_plan_launch_grid(dwt_lift_launch *launch, const dwt_cuda_limits *limits, bool shared_device,
                                dwt_diag *diag)
{
    const kernel_needs needs = needs_of(launch);
    if (limits->threads_per_block < DWT_LIFT_THREADS || limits->shared_per_block < DWT_LIFT_SHARED_BYTES)
        return dwt_fail(diag, DWT_ERROR_DEVICE, "the wavelet needs blocks of %d threads with %d bytes of shared memory",
                        DWT_LIFT_THREADS, DWT_LIFT_SHARED_BYTES);

    uint64_t swaths = 0, swath_rows = 0;
    for (dwt_cuda_lift *lift = launch->lifts; lift < launch->lifts + launch->count; lift++) {
        cut_swaths(lift, launch->form.kind, needs.halo);
        swaths += (uint64_t)lift->grid.swaths * lift->planes;
        swath_rows += (uint64_t)lift->grid.swaths * lift->planes * dwt_rect_height(lift->wanted);
    }
    uint32_t blocks;
    DWT_TRY(count_resident_blocks(launch, limits, &blocks, diag));
    const uint32_t resident = limits->multiprocessors * blocks * DWT_LIFT_WARPS;
    const uint32_t warps_to_fill = shared_device ? share_of_device(launch, resident, swath_rows) : resident;
    const uint32_t rows = choose_rows(&needs, warps_to_fill, swaths, swath_rows);

    launch->warps = 0;
    for (dwt_cuda_lift *lift = launch->lifts; lift < launch->lifts + launch->count; lift++) {
        const uint64_t warps = cut_chunks(lift, needs.least_rows, rows);
        if (warps > INT32_MAX - launch->warps)
            return dwt_fail(diag, DWT_ERROR_LIMIT, "a wavelet level needs more than 2^31 warps; split the work");
        lift->grid.first_warp = launch->warps;
        lift->grid.warps = (uint32_t)warps;
        launch->warps += (uint32_t)warps;
    }
    return DWT_OK;
}
