#include "lib/format/packets/packet_index.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "lib/format/packets/indexed_tile.h"

enum {
    MOST_FETCHED_TILE = 8 << 20 /* a smaller tile's headers come sooner in one read than in one for each packet */
};

typedef struct tile_entry {
    pthread_mutex_t lock;
    dwt_indexed_tile *tile; /* in the arena; NULL until it is used */
    dwt_arena arena;
    bool is_refused; /* it cannot be indexed */
    bool is_recent;  /* it has been used since the hand last passed */
} tile_entry;

struct dwt_packet_index {
    uint64_t most_bytes;
    _Atomic uint64_t bytes;
    atomic_uint hand; /* goes round the tiles, looking for one to forget */
    uint32_t count;
    tile_entry entries[];
};

dwt_packet_index *dwt_packet_index_new(uint32_t tiles, uint64_t most_bytes)
{
    dwt_packet_index *index = calloc(1, sizeof *index + tiles * sizeof(tile_entry));
    if (!index)
        return NULL;
    index->most_bytes = most_bytes;
    index->count = tiles;
    for (uint32_t i = 0; i < tiles; i++)
        index->entries[i] = (tile_entry){.lock = PTHREAD_MUTEX_INITIALIZER, .arena = {.limit = most_bytes}};
    return index;
}

void dwt_packet_index_free(dwt_packet_index *index)
{
    for (uint32_t i = 0; index && i < index->count; i++) {
        dwt_arena_release(&index->entries[i].arena);
        pthread_mutex_destroy(&index->entries[i].lock);
    }
    free(index);
}

static void forget(dwt_packet_index *index, tile_entry *entry)
{
    index->bytes -= entry->arena.held;
    dwt_arena_release(&entry->arena);
    entry->tile = NULL;
}

/* The clock algorithm. Two rounds reach every tile that no thread is using. */
static void keep_to_limit(dwt_packet_index *index)
{
    for (uint32_t step = 0; step < 2 * index->count && index->bytes > index->most_bytes; step++) {
        tile_entry *entry = &index->entries[index->hand++ % index->count];
        if (pthread_mutex_trylock(&entry->lock) != 0)
            continue;
        if (!entry->is_recent)
            forget(index, entry);
        entry->is_recent = false;
        pthread_mutex_unlock(&entry->lock);
    }
}

/* With the entry's lock held. */
static dwt_status list_contributions(tile_entry *entry, uint32_t tile, const dwt_selection *selection, uint32_t layers,
                                     dwt_contributions *contributions, dwt_source *source)
{
    const dwt_parsed_file *file = contributions->file;
    dwt_job *job = contributions->job;
    if (!entry->tile) {
        if (!selection || !selection->reduce)
            DWT_TRY(dwt_fetch_tile(file, tile, dwt_affordable_read(source, MOST_FETCHED_TILE), source));
        DWT_TRY(dwt_start_indexing(&entry->tile, file, tile, source, &entry->arena));
    }
    DWT_TRY(dwt_plan_tile(&job->plan, &file->frame, file->header->stated.coding, tile, selection, job->arena,
                          source->diag));
    return dwt_list_window(entry->tile, layers ? DWT_MIN(layers, file->coding.layers) : file->coding.layers, source,
                           contributions);
}

dwt_status dwt_select_from_index(const dwt_parsed_file *file, uint32_t tile, const dwt_selection *selection,
                                 uint32_t layers, dwt_job *job, dwt_source *source, bool *was_indexed)
{
    dwt_packet_index *index = file->packets;
    tile_entry *entry = &index->entries[tile];
    dwt_contributions contributions = {.job = job, .file = file};
    /* The plain reader meets the same fault, and reports or forgives it. */
    dwt_diag *diag = source->diag, quiet = {0};
    source->diag = &quiet;

    pthread_mutex_lock(&entry->lock);
    const uint64_t before = entry->arena.held;
    const dwt_status status = entry->is_refused
                                  ? DWT_ERROR_UNSUPPORTED
                                  : list_contributions(entry, tile, selection, layers, &contributions, source);
    index->bytes += entry->arena.held - before;
    entry->is_recent = true;
    if (status != DWT_OK) {
        /* A failed read, or a want of memory outside the index, may pass. */
        entry->is_refused = status != DWT_ERROR_IO && (status != DWT_ERROR_OUT_OF_MEMORY || entry->arena.at_limit);
        forget(index, entry);
    }
    pthread_mutex_unlock(&entry->lock);
    keep_to_limit(index);

    source->diag = diag;
    *was_indexed = status == DWT_OK;
    if (source->status != DWT_OK)
        dwt_diag_inherit(diag, &quiet);
    if (!*was_indexed)
        return source->status;
    job->blocks = dwt_arena_take_zeroed(job->arena, job->plan.block_count, sizeof(dwt_block));
    if (!job->blocks)
        return dwt_out_of_memory(diag);
    dwt_accept_contributions(&contributions, 0, UINT64_MAX);
    return dwt_finish_contributions(&contributions, source);
}
