/* Finds the HT kernels their tables and a slot of scratch memory for each block, and queues them. */
#include "kernels/cuda/ht/ht.h"
#include "lib/cuda/stages.h"

/* Slots of one size need no table, which saves a copy. They are used unless they would take this many times more. */
enum {
    TOLERATED_WASTE = 2
};

typedef struct block_counts {
    size_t total_size;
    uint32_t largest_size, widest;
    uint8_t most_passes;
} block_counts;

static inline uint32_t slot_size(const dwt_cuda_block *block, bool encoding)
{
    return encoding ? dwt_ht_lay_out_encoder_slot(block).size : dwt_ht_decoder_slot_size(block);
}

static bool have_equal_slots(const dwt_cuda_block *a, const dwt_cuda_block *b)
{
    return a->width == b->width && a->height == b->height && a->planes == b->planes && a->passes == b->passes;
}

static block_counts count_blocks(const dwt_cuda_block_list *blocks, bool encoding)
{
    block_counts count = {0, 0, 0, 0};
    for (uint32_t first = 0, end = 0; first < blocks->count; first = end) {
        const dwt_cuda_block *block = &blocks->host[first];
        while (++end < blocks->count && have_equal_slots(block, &blocks->host[end]))
            ;
        const uint32_t size = slot_size(block, encoding);
        count.total_size += (size_t)size * (end - first);
        count.largest_size = DWT_MAX(count.largest_size, size);
        count.widest = DWT_MAX(count.widest, block->width);
        count.most_passes = DWT_MAX(count.most_passes, block->passes);
    }
    return count;
}

static const size_t *upload_slot_offsets(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *blocks,
                                         bool encoding)
{
    size_t *offsets = dwt_cuda_take_pinned(workspace, blocks->count, sizeof *offsets), offset = 0;
    if (!offsets)
        return NULL;
    for (uint32_t i = 0; i < blocks->count; i++) {
        offsets[i] = offset;
        offset += slot_size(&blocks->host[i], encoding);
    }
    return dwt_cuda_upload(workspace, offsets, blocks->count, sizeof *offsets);
}

/* On failure the workspace's diag has the status. */
static bool prepare_launch(dwt_cuda_ht_launch *launch, dwt_cuda_workspace *workspace, const dwt_cuda_block_list *blocks,
                           const block_counts *count, bool encoding)
{
    if (!workspace->ht_tables)
        workspace->ht_tables = dwt_cuda_keep(workspace, dwt_cuda_ht_get_tables(), sizeof(dwt_cuda_ht_tables));
    *launch = (dwt_cuda_ht_launch){.blocks = blocks->device,
                                   .count = blocks->count,
                                   .widest = count->widest,
                                   .tables = workspace->ht_tables,
                                   .slot_size = count->largest_size};
    if (!launch->tables)
        return false;
    size_t size = launch->slot_size * blocks->count;
    if (size > TOLERATED_WASTE * count->total_size) {
        size = count->total_size;
        launch->slot_offsets = upload_slot_offsets(workspace, blocks, encoding);
        if (!launch->slot_offsets)
            return false;
    }
    launch->slots = dwt_cuda_take_device(workspace, size, 1);
    return launch->slots != NULL;
}

dwt_status dwt_cuda_ht_encode(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *blocks, dwt_cuda_coded *coded)
{
    if (!blocks->count)
        return DWT_OK;
    const block_counts count = count_blocks(blocks, true);
    dwt_cuda_ht_launch launch;
    if (!prepare_launch(&launch, workspace, blocks, &count, true))
        return workspace->queue.diag->status;
    DWT_TRY(dwt_cuda_ht_code_quads(&workspace->queue, &launch));
    return dwt_cuda_ht_terminate(&workspace->queue, &launch, coded);
}

dwt_status dwt_cuda_ht_decode(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *blocks, uint8_t *damaged)
{
    if (!blocks->count)
        return DWT_OK;
    const block_counts count = count_blocks(blocks, false);
    dwt_cuda_ht_launch launch;
    if (!prepare_launch(&launch, workspace, blocks, &count, false))
        return workspace->queue.diag->status;
    DWT_TRY(dwt_cuda_ht_decode_vlc(&workspace->queue, &launch));
    if (count.most_passes > 1)
        DWT_TRY(dwt_cuda_ht_decode_refinement(&workspace->queue, &launch));
    return dwt_cuda_ht_decode_magsgn(&workspace->queue, &launch, damaged);
}
