/*
 * Plans the classic decoder's kernels (kernels/cuda/classic/decode.h): which blocks share a warp, and their memory.
 *
 * A warp takes as long over each cell as its busiest lane. So blocks are sorted until neighbours are alike, and since
 * the launch lasts as long as its slowest warp, the deepest blocks get the smallest teams.
 */
#include "kernels/cuda/classic/decode.h"

#include <string.h>

#include "lib/cuda/stages.h"

enum {
    SIZE_CLASSES = 9, /* up to 1, 2, 4 ... DWT_MAX_CELLS cells */
    DENSITIES = 32,
    RANKS = SIZE_CLASSES * (DWT_MAX_PLANES + 1) * DENSITIES,
    TEAM_SIZES = 6,        /* 1, 2, 4 ... 32 */
    KEENEST_SLOWDOWN = 13, /* below that of a lone block, since the heaviest may have few bits in its planes */
    PARALLEL_TEAMS = 8,    /* a full multiprocessor does the work of about this many teams that each run alone */
};

/* How long a team of each size takes, in sixteenths of the time of one such block alone. */
static const uint32_t slowdowns[TEAM_SIZES] = {16, 19, 23, 27, 31, 34};

typedef struct sorted_block {
    uint32_t index, words;
    uint16_t cells, rank;
    uint8_t passes, planes;
} sorted_block;

static unsigned size_class(const sorted_block *block)
{
    return block->passes ? dwt_bit_length(block->cells - 1u) : 0;
}

static uint32_t weight_of(const sorted_block *block)
{
    return (uint32_t)block->planes << size_class(block);
}

static sorted_block describe(const dwt_cuda_block *record, uint32_t index)
{
    const dwt_depth depth = dwt_classic_depth(record);
    if (!depth.passes)
        return (sorted_block){.index = index, .rank = RANKS - 1};
    const uint32_t length = dwt_usable_length(record->length);
    sorted_block block = {
        .index = index,
        .words = dwt_classic_segment_word(dwt_style_has_segments(record->style) ? depth.passes : 1, length),
        .cells = (uint16_t)dwt_count_cells(record->width, record->height),
        .passes = (uint8_t)depth.passes,
        .planes = (uint8_t)depth.planes};
    const unsigned density = DWT_MIN(length * (DENSITIES / 4) / (block.cells * depth.planes), DENSITIES - 1);
    block.rank =
        (uint16_t)(RANKS - 1 - ((size_class(&block) * (DWT_MAX_PLANES + 1) + depth.planes) * DENSITIES + density));
    return block;
}

/* Largest first; then by planes, and then by bits a sample. */
static const sorted_block *sort_blocks(dwt_cuda_workspace *workspace, const dwt_cuda_block_list *list)
{
    sorted_block *unsorted = dwt_cuda_take_host(workspace, list->count, 2 * sizeof *unsorted);
    uint32_t *places = dwt_cuda_take_host(workspace, RANKS + 1, sizeof *places);
    if (!unsorted || !places)
        return NULL;
    memset(places, 0, (RANKS + 1) * sizeof *places);
    for (uint32_t index = 0; index < list->count; index++) {
        unsorted[index] = describe(&list->host[index], index);
        places[unsorted[index].rank + 1]++;
    }
    for (unsigned rank = 1; rank < RANKS; rank++)
        places[rank] += places[rank - 1];
    sorted_block *sorted = unsorted + list->count;
    for (uint32_t index = 0; index < list->count; index++)
        sorted[places[unsorted[index].rank]++] = unsorted[index];
    return sorted;
}

/* Times are in the units of a weight multiplied by a slowdown. */
static uint32_t team_time(const sorted_block *first, unsigned size)
{
    return weight_of(first) * slowdowns[dwt_bit_length(size - 1)];
}

/* The largest team that starts with these blocks and meets the deadline. */
static unsigned team_size(const sorted_block *blocks, uint32_t left, uint32_t deadline)
{
    unsigned size = DWT_WARP;
    while (size > 1 && team_time(blocks, size) > deadline)
        size /= 2;
    size = DWT_MIN(size, left);
    while (size_class(&blocks[size - 1]) != size_class(blocks))
        size--;
    return size;
}

typedef struct schedule {
    uint32_t deadline, teams;
    uint64_t duration; /* a forecast */
} schedule;

/*
 * A launch lasts as long as its slowest team, or on a busy GPU as long as all workspaces' work and a tail after that.
 */
static schedule forecast(const dwt_cuda_workspace *workspace, const sorted_block *blocks, uint32_t count,
                         uint32_t deadline)
{
    schedule plan = {.deadline = deadline};
    uint64_t work = 0;
    for (uint32_t first = 0; first < count; plan.teams++) {
        const unsigned size = team_size(blocks + first, count - first, deadline);
        work += team_time(blocks + first, size);
        first += size;
    }
    const uint64_t busy =
        work * dwt_cuda_workspaces_at_once(workspace) / (PARALLEL_TEAMS * workspace->limits.multiprocessors);
    plan.duration = DWT_MAX(deadline, busy + deadline / 2);
    return plan;
}

static schedule choose_schedule(const dwt_cuda_workspace *workspace, const sorted_block *blocks, uint32_t count)
{
    uint32_t heaviest = 0;
    for (uint32_t index = 0; index < count; index++)
        heaviest = DWT_MAX(heaviest, weight_of(&blocks[index]));
    schedule best = {.duration = UINT64_MAX};
    for (unsigned slowdown = KEENEST_SLOWDOWN; slowdown <= slowdowns[TEAM_SIZES - 1]; slowdown += 3) {
        const schedule plan = forecast(workspace, blocks, count, heaviest * slowdown);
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

static void add_team(roster *list, const sorted_block *blocks, unsigned size)
{
    dwt_classic_team team = {.first_cell = list->cells,
                             .first_plane_word = list->plane_words,
                             .first_member = list->member_count,
                             .size = (uint8_t)size};
    for (const sorted_block *block = blocks; block < blocks + size; block++) {
        list->members[list->member_count++] = (dwt_classic_member){list->words, block->index, list->team_count};
        list->words += block->words;
        team.cells = DWT_MAX(team.cells, block->cells);
        team.passes = DWT_MAX(team.passes, block->passes);
    }
    list->teams[list->team_count++] = team;
    const size_t cells = (size_t)team.cells * size;
    list->cells += cells;
    list->plane_words += cells * blocks->planes;
}

/* Fills in the task's teams and working memory. */
static dwt_status form_teams(dwt_cuda_workspace *workspace, const sorted_block *blocks, dwt_classic_decoding *task)
{
    const uint32_t count = task->member_count;
    const schedule plan = choose_schedule(workspace, blocks, count);
    task->team_count = plan.teams;
    const size_t size = count * sizeof(dwt_classic_member) + task->team_count * sizeof(dwt_classic_team);
    roster list = {.members = dwt_cuda_take_pinned(workspace, size, 1)};
    if (!list.members)
        return workspace->queue.diag->status;
    list.teams = (dwt_classic_team *)(list.members + count);
    for (uint32_t first = 0; first < count; first = list.member_count)
        add_team(&list, blocks + first, team_size(blocks + first, count - first, plan.deadline));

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
    const sorted_block *sorted = sort_blocks(workspace, blocks);
    if (!workspace->classic_tables || !sorted)
        return workspace->queue.diag->status;

    dwt_classic_decoding task = {.blocks = blocks->device,
                                 .segment_lengths = device_segment_lengths,
                                 .tables = workspace->classic_tables,
                                 .member_count = blocks->count,
                                 .damaged = damaged};
    DWT_TRY(form_teams(workspace, sorted, &task));
    DWT_TRY(dwt_cuda_launch_classic_unstuff(&workspace->queue, &task));
    DWT_TRY(dwt_cuda_launch_classic_passes(&workspace->queue, &task));
    return dwt_cuda_launch_classic_assemble(&workspace->queue, &task);
}
