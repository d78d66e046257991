#include "lib/cpu/block_list.h"

#include <string.h>

enum {
    ENOUGH_BLOCKS = 256,  /* longer lists sort a little better, but their coefficients leave the cache */
    LIST_CAPACITY = 1024, /* for each thread */
    /* The coefficients of all threads' lists. Their rings take a few times as much. */
    ALL_LISTS_BYTES = 16 << 20,
    LEAST_LIST_BYTES = 1 << 20,
};

size_t dwt_cpu_list_length(const dwt_cpu_workspace *workspace, size_t block_bytes)
{
    const size_t share = ALL_LISTS_BYTES / dwt_pool_threads(workspace->options.pool);
    return DWT_MIN(DWT_MAX(share, (size_t)LEAST_LIST_BYTES) / block_bytes, (size_t)ENOUGH_BLOCKS);
}

static size_t room_size(const dwt_cpu_workspace *workspace)
{
    return workspace->classic.wide->decoder->room;
}

static bool take_list(const dwt_thread_budget *budget, dwt_block_list *list, uint64_t most_blocks, unsigned threads,
                      uint8_t *rooms)
{
    dwt_cpu_workspace *workspace = budget->workspace;
    const size_t capacity = (size_t)DWT_MIN(most_blocks, (uint64_t)LIST_CAPACITY * threads);
    *list = (dwt_block_list){.workspace = workspace, .threads = threads, .rooms = rooms, .capacity = capacity};
    list->blocks = dwt_cpu_take(workspace, budget->arena, capacity, sizeof *list->blocks);
    list->order = dwt_cpu_take(workspace, budget->arena, capacity, sizeof(dwt_listed_block *));
    list->records = dwt_cpu_take(workspace, budget->arena, capacity, sizeof(dwt_block *));
    list->bundles = dwt_cpu_take(workspace, budget->arena, capacity + 1, sizeof *list->bundles);
    return list->blocks && list->order && list->records && list->bundles;
}

dwt_block_list *dwt_cpu_take_lists(const dwt_thread_budget *budget, uint64_t most_blocks)
{
    const size_t size = room_size(budget->workspace);
    dwt_block_list *lists = dwt_cpu_take(budget->workspace, budget->arena, budget->threads + 1, sizeof *lists);
    uint8_t *rooms = dwt_cpu_take(budget->workspace, budget->arena, budget->threads, size);
    if (!lists || !rooms)
        return NULL;
    for (unsigned thread = 0; thread < budget->threads; thread++)
        if (!take_list(budget, &lists[thread], most_blocks, 1, rooms + thread * size))
            return NULL;
    return take_list(budget, &lists[budget->threads], most_blocks, budget->threads, rooms) ? lists : NULL;
}

void dwt_cpu_clear_block(const dwt_block_samples *samples)
{
    const size_t size = dwt_coefficient_size(samples->type);
    for (uint32_t y = 0; y < samples->height; y++)
        memset((uint8_t *)samples->coefficients + y * samples->pitch * size, 0, samples->width * size);
}

void dwt_cpu_record_verdict(dwt_block *record, const dwt_block_samples *samples, bool is_valid)
{
    record->damaged = !is_valid;
    if (!is_valid)
        dwt_cpu_clear_block(samples);
}

void dwt_cpu_list_block(dwt_block_list *list, const dwt_listed_block *block, dwt_block *record)
{
    list->blocks[list->count] = *block;
    list->order[list->count] = &list->blocks[list->count];
    list->records[list->count] = record;
    list->count++;
    if (list->count == list->capacity)
        dwt_cpu_flush_list(list);
}

static void decode_bundle(void *user, size_t index, unsigned thread)
{
    const dwt_block_list *list = user;
    const dwt_bundle *bundle = &list->bundles[index];
    if (dwt_is_set(list->workspace->options.is_cancelled))
        return;
    double clock = dwt_cpu_clock(list->workspace);
    dwt_decode_bundle(&list->workspace->classic, bundle, list->rooms + thread * room_size(list->workspace),
                      dwt_cpu_scratch(list->workspace));
    for (unsigned i = 0; i < bundle->count; i++) {
        const dwt_listed_block *block = bundle->blocks[i];
        dwt_cpu_record_verdict(list->records[block - list->blocks], &block->samples, block->is_valid);
    }
    if (thread) /* the caller counts its own time */
        dwt_cpu_charge(list->workspace, DWT_STAGE_BLOCKS, &clock);
}

void dwt_cpu_flush_list(dwt_block_list *list)
{
    const dwt_cpu_workspace *workspace = list->workspace;
    const unsigned threads = dwt_cpu_free_threads(workspace, list->threads);
    const size_t bundles = dwt_make_bundles(&workspace->classic, list->order, list->count, threads, list->bundles);
    dwt_pool_run(workspace->options.pool, list->threads, bundles, decode_bundle, list);
    list->count = 0;
}
