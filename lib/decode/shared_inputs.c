#include "lib/decode/shared_inputs.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/sized.h"
#include "lib/decode/file.h"
#include "lib/decode/file_open.h"

enum {
    LEAST_SHARERS = 3,        /* an index costs about as much as parsing twice */
    MOST_SHARED_FILES = 64,   /* since one thread opens them, and all stay open until the batch ends */
    INDEX_MEMORY = 256 << 20, /* of them all */
};

typedef struct window_item {
    struct {
        uintptr_t data, pages;
        uint64_t size, page;
    } input;
    size_t index;
} window_item;

static int compare_inputs(const void *a, const void *b)
{
    return memcmp(&((const window_item *)a)->input, &((const window_item *)b)->input, sizeof((window_item *)0)->input);
}

/* Only bytes in host memory: a callback has not agreed to calls from several threads. */
static bool is_window(const dwt_decode_item *item, window_item *window)
{
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    dwt_input input = DWT_INPUT_DEFAULTS;
    dwt_diag ignored;
    ignored.status = DWT_OK;
    if (!item->options || dwt_copy_in(&options, item->options, "", &ignored) != DWT_OK || !options.region.width ||
        options.partial || dwt_copy_in(&input, item->input, "", &ignored) != DWT_OK)
        return false;
    *window = (window_item){.input = {(uintptr_t)input.data, (uintptr_t)input.pages, input.size, input.page}};
    return !input.file && input.data && input.memory == DWT_MEMORY_HOST;
}

/* How many of the sorted windows, from `start` on, are of one file. */
static size_t count_sharers(const window_item *windows, size_t start, size_t count)
{
    size_t end = start + 1;
    while (end < count && compare_inputs(&windows[start], &windows[end]) == 0)
        end++;
    return end - start;
}

void dwt_share_inputs(dwt_shared_inputs *shared, dwt_worker *first, const dwt_decode_item *items, size_t count)
{
    *shared = (dwt_shared_inputs){0};
    dwt_arena *arena = &first->table_arena;
    dwt_arena_reset(arena);
    window_item *windows = count >= LEAST_SHARERS ? dwt_arena_take(arena, count, sizeof *windows) : NULL;
    size_t window_count = 0;
    for (size_t i = 0; windows && i < count; i++)
        if (is_window(&items[i], &windows[window_count]))
            windows[window_count++].index = i;
    /* Each index has its own limit, so under a stated one there is none. */
    if (window_count < LEAST_SHARERS || first->runtime->options.max_memory)
        return;
    qsort(windows, window_count, sizeof *windows, compare_inputs);
    size_t files = 0;
    for (size_t start = 0, sharers; start < window_count && files < MOST_SHARED_FILES; start += sharers) {
        sharers = count_sharers(windows, start, window_count);
        files += sharers >= LEAST_SHARERS;
    }
    if (!files)
        return;
    dwt_runtime *runtime = first->runtime;
    shared->opened = dwt_arena_take(arena, files, sizeof(dwt_input));
    dwt_decode_item *copies = dwt_arena_take(arena, count, sizeof *items);
    if (!shared->opened || !copies)
        return;
    memcpy(copies, items, count * sizeof *items);
    dwt_file_options options = DWT_FILE_DEFAULTS;
    options.max_index_memory = DWT_MIN((uint64_t)INDEX_MEMORY, runtime->memory_limit / 4) / files;

    for (size_t start = 0, sharers; start < window_count && shared->opened_count < files; start += sharers) {
        sharers = count_sharers(windows, start, window_count);
        if (sharers < LEAST_SHARERS || dwt_is_set(&runtime->is_cancelled))
            continue;
        dwt_input *opened = &shared->opened[shared->opened_count];
        *opened = (dwt_input)DWT_INPUT_DEFAULTS;
        dwt_diag diag;
        dwt_init_diag(runtime, &diag);
        if (dwt_make_file(first, items[windows[start].index].input, &options, &opened->file, &diag) != DWT_OK)
            continue;
        shared->opened_count++;
        shared->items = copies;
        for (size_t i = start; i < start + sharers; i++)
            copies[windows[i].index].input = opened;
    }
}

void dwt_unshare_inputs(dwt_shared_inputs *shared, dwt_decode_item *items, size_t count)
{
    for (size_t i = 0; shared->items && i < count; i++)
        items[i].status = shared->items[i].status;
    for (size_t i = 0; i < shared->opened_count; i++)
        dwt_release_file(shared->opened[i].file);
}
