/* Waits for the count of the classic blocks, gives each a slot and a place in the order, and queues their coding. */
#include "kernels/cuda/classic/encode.h"
#include "lib/cuda/stages.h"

enum {
    RANKS = 2048,
    /* Slots vary with the picture. Slabs of one size let the next picture use the same memory all the same. */
    SLAB_BYTES = 32 << 20,
};

/* A counting sort's key: chunks one by one, and then four at a time, with the most first. */
static unsigned rank_of(dwt_block_counts count)
{
    const unsigned fine = RANKS / 2;
    const unsigned size = count.chunks < fine ? count.chunks : fine + (count.chunks - fine) / 4;
    return RANKS - 1 - DWT_MIN(size, RANKS - 1);
}

typedef struct slot_plan {
    uint32_t next_of_rank[RANKS];
    uint32_t slot_count, most_planes;
    uint64_t pass_count, bytes;
} slot_plan;

static void plan_slots(slot_plan *plan, const dwt_cuda_block_list *blocks, const dwt_block_counts *counts)
{
    for (uint32_t i = 0; i < blocks->count; i++) {
        const unsigned planes = counts[i].planes;
        if (!planes)
            continue;
        plan->next_of_rank[rank_of(counts[i])]++;
        plan->most_planes = DWT_MAX(plan->most_planes, planes);
        plan->pass_count += dwt_passes_of_planes(planes);
        plan->bytes += dwt_classic_slot_size(&blocks->host[i], planes);
    }
    for (unsigned rank = 0; rank < RANKS; rank++) {
        const uint32_t count = plan->next_of_rank[rank];
        plan->next_of_rank[rank] = plan->slot_count;
        plan->slot_count += count;
    }
}

/* On failure the workspace's diag has the status. */
static bool fill_slots(dwt_cuda_workspace *workspace, slot_plan *plan, const dwt_cuda_block_list *blocks,
                       const dwt_block_counts *counts, dwt_classic_slot *slots)
{
    uint8_t *next = NULL;
    size_t room = 0;
    uint32_t first_pass = 0;
    for (uint32_t i = 0; i < blocks->count; i++) {
        if (!counts[i].planes)
            continue;
        const size_t size = dwt_classic_slot_size(&blocks->host[i], counts[i].planes);
        if (size > room) {
            room = DWT_MIN(plan->bytes, SLAB_BYTES);
            next = dwt_cuda_take_device(workspace, room, 1);
            if (!next)
                return false;
        }
        slots[plan->next_of_rank[rank_of(counts[i])]++] = (dwt_classic_slot){next, i, first_pass};
        next += size;
        room -= size;
        plan->bytes -= size;
        first_pass += dwt_passes_of_planes(counts[i].planes);
    }
    return true;
}

static bool take_records(dwt_cuda_workspace *workspace, dwt_classic_encode_launch *launch,
                         dwt_cuda_pass_records *records, uint64_t count)
{
    if (count > UINT32_MAX) {
        dwt_diag_record(workspace->queue.diag, DWT_ERROR_LIMIT, "the GPU takes at most 2^32 coding passes at once");
        return false;
    }
    records->passes = dwt_cuda_take_pinned(workspace, count, sizeof *records->passes);
    launch->marks = dwt_cuda_take_device(workspace, count, sizeof *launch->marks);
    launch->gains = records->wants_gains ? dwt_cuda_take_device(workspace, count, sizeof *launch->gains) : NULL;
    return records->passes && launch->marks && (launch->gains || !records->wants_gains);
}

static dwt_status code_counted(dwt_cuda_workspace *workspace, dwt_classic_encode_launch *launch,
                               const dwt_cuda_block_list *blocks, const dwt_block_counts *counts,
                               dwt_cuda_pass_records *records)
{
    slot_plan plan = {0};
    plan_slots(&plan, blocks, counts);
    dwt_classic_slot *slots = dwt_cuda_take_pinned(workspace, plan.slot_count, sizeof *slots);
    if (!slots || !fill_slots(workspace, &plan, blocks, counts, slots))
        return workspace->queue.diag->status;
    launch->slots = dwt_cuda_upload(workspace, slots, plan.slot_count, sizeof *slots);
    launch->slot_count = plan.slot_count;
    launch->most_planes = plan.most_planes;
    if (!launch->slots || (records && !take_records(workspace, launch, records, plan.pass_count)))
        return workspace->queue.diag->status;
    DWT_TRY(dwt_cuda_classic_model(&workspace->queue, launch));
    DWT_TRY(dwt_cuda_classic_code(&workspace->queue, launch));
    return records ? dwt_cuda_classic_report(&workspace->queue, launch, records->passes) : DWT_OK;
}

dwt_status dwt_cuda_classic_encode(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *blocks,
                                   dwt_cuda_coded *coded, dwt_cuda_pass_records *records)
{
    if (!blocks->count)
        return DWT_OK;
    dwt_classic_prepare_lookup();
    if (!workspace->classic_tables)
        workspace->classic_tables = dwt_cuda_keep(workspace, &dwt_classic_lookup, sizeof dwt_classic_lookup);
    dwt_block_counts *counts = dwt_cuda_take_pinned(workspace, blocks->count, sizeof *counts);
    if (!workspace->classic_tables || !counts)
        return workspace->queue.diag->status;

    dwt_classic_encode_launch launch = {
        .blocks = blocks->device, .coded = coded, .block_count = blocks->count, .tables = workspace->classic_tables};
    for (const dwt_cuda_block *block = blocks->host; block < blocks->host + blocks->count; block++) {
        const unsigned cells = dwt_count_cells(block->width, block->height);
        launch.most_cells = DWT_MAX(launch.most_cells, cells);
    }
    DWT_TRY(dwt_cuda_classic_count(&workspace->queue, &launch, counts));
    DWT_TRY(dwt_cuda_wait(workspace));
    return code_counted(workspace, &launch, blocks, counts, records);
}
