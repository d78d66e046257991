/*
 * Plans the classic decoder's kernels (kernels/cuda/classic/decode.h): which blocks share a warp, and their memory.
 *
 * A warp takes as long over each cell as its busiest lane. So blocks are sorted until neighbours are alike, and since
 * the launch lasts as long as its slowest warp, the deepest blocks get the smallest teams.
 *
 * The GPU is idle while a batch's first groups are planned, so few bytes are touched for each block.
 */
#include "kernels/cuda/classic/decode.h"

#include <string.h>

#include "lib/cuda/stages.h"

enum {
    SIZE_CLASSES = 9, /* up to 1, 2, 4 ... DWT_MAX_CELLS cells */
    PASS_COUNTS = 3 * DWT_MAX_PLANES,
    KINDS = SIZE_CLASSES * PASS_COUNTS, /* blocks of a kind have the same size class and passes */
    DENSITIES = 64,                     /* in 64ths of a bit for each sample and plane */
    TEAM_SIZES = 6,                     /* 1, 2, 4 ... 32 */
    KEENEST_SLOWDOWN = 13,    /* below that of a lone block, since the heaviest may have few bits in its planes */
    PARALLEL_TEAMS = 8,       /* a full multiprocessor does the work of about this many teams that each run alone */
    PREFETCH_DISTANCE = 2048, /* bytes; pinned memory that the GPU has read is no longer in the cache */
};

/* How long a team of each size takes, in sixteenths of the time of one such block alone. */
static const uint32_t slowdowns[TEAM_SIZES] = {16, 19, 23, 27, 31, 34};

typedef struct block_summary {
    uint32_t words;
    uint16_t cells;
    uint16_t bucket; /* from the slot of its kind, and its density */
} block_summary;

/* The blocks of one kind, in the sorted order. */
typedef struct stretch {
    uint32_t count;
    uint32_t class_end; /* no team may pass this */
    uint8_t size_class, passes, planes;
} stretch;

/* Largest first; then by passes, and then by density. */
typedef struct sorted_blocks {
    block_summary *summaries; /* in the list's order */
    uint32_t *order;
    stretch *stretches;
    unsigned stretch_count;
} sorted_blocks;

/* Few kinds occur, so only those get a slot with buckets. */
typedef struct census {
    uint16_t slots[KINDS]; /* from 1 */
    unsigned slot_count;
    uint32_t *buckets;
} census;

static block_summary count_block(census *counts, const dwt_cuda_block *record)
{
    const dwt_depth depth = dwt_classic_depth(record);
    block_summary block = {0};
    unsigned kind = 0, density = 0;
    if (depth.passes) {
        const uint32_t length = dwt_usable_length(record->length);
        block.words = dwt_classic_segment_word(dwt_style_has_segments(record->style) ? depth.passes : 1, length);
        block.cells = (uint16_t)dwt_count_cells(record->width, record->height);
        kind = dwt_bit_length(block.cells - 1u) * PASS_COUNTS + depth.passes;
        density = DWT_MIN(length * (8 * DENSITIES / DWT_CELL_SAMPLES) / (block.cells * depth.planes), DENSITIES - 1);
    }
    if (!counts->slots[kind]) {
        memset(counts->buckets + counts->slot_count * DENSITIES, 0, DENSITIES * sizeof *counts->buckets);
        counts->slots[kind] = (uint16_t)++counts->slot_count;
    }
    block.bucket = (uint16_t)((counts->slots[kind] - 1u) * DENSITIES + density);
    counts->buckets[block.bucket]++;
    return block;
}

/* Turns each bucket's count into its first place. */
static void list_stretches(census *counts, sorted_blocks *sorted)
{
    uint32_t place = 0;
    for (unsigned size_class = SIZE_CLASSES; size_class--;) {
        const unsigned first = sorted->stretch_count;
        for (unsigned passes = PASS_COUNTS; passes--;) {
            const unsigned slot = counts->slots[size_class * PASS_COUNTS + passes];
            if (!slot)
                continue;
            const uint32_t start = place;
            for (unsigned bucket = slot * DENSITIES; bucket-- > (slot - 1) * DENSITIES;) {
                place += counts->buckets[bucket];
                counts->buckets[bucket] = place - counts->buckets[bucket];
            }
            const unsigned planes = dwt_depth_of(DWT_MAX_PLANES, 0, passes).planes;
            sorted->stretches[sorted->stretch_count++] =
                (stretch){place - start, 0, (uint8_t)size_class, (uint8_t)passes, (uint8_t)planes};
        }
        for (unsigned index = first; index < sorted->stretch_count; index++)
            sorted->stretches[index].class_end = place;
    }
}

static dwt_status sort_blocks(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *list, sorted_blocks *sorted)
{
    const uint32_t most_kinds = DWT_MIN(list->count, (uint32_t)KINDS);
    census counts = {.buckets = dwt_cuda_take_host(workspace, most_kinds, DENSITIES * sizeof *counts.buckets)};
    sorted->stretches = dwt_cuda_take_host(workspace, most_kinds, sizeof *sorted->stretches);
    sorted->summaries = dwt_cuda_take_host(workspace, list->count, sizeof *sorted->summaries);
    sorted->order = dwt_cuda_take_host(workspace, list->count, sizeof *sorted->order);
    if (!counts.buckets || !sorted->stretches || !sorted->summaries || !sorted->order)
        return workspace->queue.diag->status;
    for (uint32_t index = 0; index < list->count; index++) {
        __builtin_prefetch((const void *)((uintptr_t)&list->host[index] + PREFETCH_DISTANCE));
        sorted->summaries[index] = count_block(&counts, &list->host[index]);
    }
    list_stretches(&counts, sorted);
    for (uint32_t index = 0; index < list->count; index++)
        sorted->order[counts.buckets[sorted->summaries[index].bucket]++] = index;
    return DWT_OK;
}

static uint32_t weight_of(const stretch *blocks)
{
    return (uint32_t)blocks->planes << blocks->size_class;
}

/* Times are in the units of a weight multiplied by a slowdown. */
static uint32_t team_time(const stretch *blocks, unsigned size)
{
    return weight_of(blocks) * slowdowns[dwt_bit_length(size - 1)];
}

/* The largest team of such blocks that meets the deadline. */
static unsigned team_size(const stretch *blocks, uint32_t deadline)
{
    unsigned size = DWT_WARP;
    while (size > 1 && team_time(blocks, size) > deadline)
        size /= 2;
    return size;
}

typedef struct schedule {
    uint32_t deadline, most_teams;
    uint64_t duration; /* a forecast */
} schedule;

/*
 * A launch lasts as long as its slowest team, or on a busy GPU as long as all workspaces' work and a tail after that.
 */
static schedule forecast(const dwt_cuda_workspace *workspace, const sorted_blocks *sorted, uint32_t deadline)
{
    schedule plan = {.deadline = deadline};
    uint64_t work = 0;
    for (const stretch *blocks = sorted->stretches; blocks < sorted->stretches + sorted->stretch_count; blocks++) {
        const unsigned size = team_size(blocks, deadline);
        work += (uint64_t)team_time(blocks, size) * blocks->count / size;
        plan.most_teams += DIVANDRND(blocks->count, size);
    }
    const uint64_t busy =
        work * dwt_cuda_workspaces_at_once(workspace) / (PARALLEL_TEAMS * workspace->limits.multiprocessors);
    plan.duration = DWT_MAX(deadline, busy + deadline / 2);
    return plan;
}

static schedule choose_schedule(const dwt_cuda_workspace *workspace, const sorted_blocks *sorted)
{
    uint32_t heaviest = 0;
    for (unsigned index = 0; index < sorted->stretch_count; index++)
        heaviest = DWT_MAX(heaviest, weight_of(&sorted->stretches[index]));
    schedule best = {.duration = UINT64_MAX};
    for (unsigned slowdown = KEENEST_SLOWDOWN; slowdown <= slowdowns[TEAM_SIZES - 1]; slowdown += 3) {
        const schedule plan = forecast(workspace, sorted, heaviest * slowdown);
        best = plan.duration < best.duration ? plan : best;
    }
    return best;
}

typedef struct roster {
    dwt_classic_member *members;
    dwt_classic_team *teams;
    uint32_t member_count, team_count;
    size_t words, cells, plane_words;
} roster;

/* Of the next blocks. The first is of the `deepest`, and the others may be of later stretches. */
static void add_team(roster *list, const sorted_blocks *sorted, const stretch *deepest, unsigned size)
{
    dwt_classic_team team = {.first_cell = list->cells,
                             .first_plane_word = list->plane_words,
                             .first_member = list->member_count,
                             .passes = deepest->passes,
                             .size = (uint8_t)size};
    for (uint32_t place = team.first_member; place < team.first_member + size; place++) {
        const block_summary block = sorted->summaries[sorted->order[place]];
        __builtin_prefetch((const void *)((uintptr_t)&list->members[place] + PREFETCH_DISTANCE), 1);
        list->members[place] = (dwt_classic_member){list->words, sorted->order[place], list->team_count};
        list->words += block.words;
        team.cells = DWT_MAX(team.cells, block.cells);
    }
    list->member_count += size;
    list->teams[list->team_count++] = team;
    const size_t cells = (size_t)team.cells * size;
    list->cells += cells;
    list->plane_words += cells * deepest->planes;
}

/* Fills in the task's teams and working memory. */
static dwt_status form_teams(dwt_cuda_workspace *workspace, const sorted_blocks *sorted, dwt_classic_decoding *task)
{
    const uint32_t count = task->member_count;
    const schedule plan = choose_schedule(workspace, sorted);
    const size_t size = count * sizeof(dwt_classic_member) + plan.most_teams * sizeof(dwt_classic_team);
    roster list = {.members = dwt_cuda_take_pinned(workspace, size, 1)};
    if (!list.members)
        return workspace->queue.diag->status;
    list.teams = (dwt_classic_team *)(list.members + count);
    const stretch *blocks = sorted->stretches;
    for (uint32_t end = 0; end < count; blocks++) {
        const unsigned most = team_size(blocks, plan.deadline);
        for (end += blocks->count; list.member_count < end;)
            add_team(&list, sorted, blocks, DWT_MIN(most, blocks->class_end - list.member_count));
    }

    task->team_count = list.team_count;
    task->members = dwt_cuda_upload(workspace, list.members, size, 1);
    task->words = dwt_cuda_take_device(workspace, list.words, sizeof *task->words);
    task->signs = dwt_cuda_take_device(workspace, list.cells, sizeof *task->signs);
    task->marks = dwt_cuda_take_device(workspace, list.cells, sizeof *task->marks);
    task->planes = dwt_cuda_take_device(workspace, list.plane_words, sizeof *task->planes);
    if (!task->members || !task->words || !task->signs || !task->marks || !task->planes)
        return workspace->queue.diag->status;
    task->teams = (const dwt_classic_team *)(task->members + count);
    return DWT_OK;
}

dwt_status dwt_cuda_classic_decode(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *blocks,
                                   const uint32_t *device_segment_lengths, uint8_t *damaged)
{
    if (!blocks->count)
        return DWT_OK;
    dwt_classic_prepare_lookup();
    if (!workspace->classic_tables)
        workspace->classic_tables = dwt_cuda_keep(workspace, &dwt_classic_lookup, sizeof dwt_classic_lookup);
    if (!workspace->classic_tables)
        return workspace->queue.diag->status;
    sorted_blocks sorted = {0};
    DWT_TRY(sort_blocks(workspace, blocks, &sorted));

    dwt_classic_decoding task = {.blocks = blocks->device,
                                 .segment_lengths = device_segment_lengths,
                                 .tables = workspace->classic_tables,
                                 .member_count = blocks->count,
                                 .damaged = damaged};
    DWT_TRY(form_teams(workspace, &sorted, &task));
    DWT_TRY(dwt_cuda_launch_classic_unstuff(&workspace->queue, &task));
    DWT_TRY(dwt_cuda_launch_classic_passes(&workspace->queue, &task));
    return dwt_cuda_launch_classic_assemble(&workspace->queue, &task);
}
