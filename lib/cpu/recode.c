/*
 * One block coder's bytes to the other's, a block at a time. Decoding a block as if its band had one plane more gives
 * its marked values (kernels/common/recoding.h).
 */
#include <assert.h>
#include <string.h>

#include "kernels/common/recoding.h"
#include "kernels/cpu/classic/encode.h"
#include "lib/cpu/blocks.h"
#include "lib/cpu/calls.h"
#include "lib/plan/reach.h"

enum {
    MOST_BLOCK_SAMPLES = 4096,
    VALUE_ROOM = MOST_BLOCK_SAMPLES + DWT_BLOCK_ROW_SLACK / sizeof(int32_t),
    BLOCKS_A_TASK = 16,
    BLOCK_ROOM = 128 << 10, /* for either coder */
};

typedef struct recoding {
    dwt_cpu_workspace *workspace;
    dwt_job *const *jobs;
    atomic_bool refused;
} recoding;

typedef struct tile_recoding {
    recoding *call;
    dwt_job *job;
} tile_recoding;

static bool decode(const dwt_cpu_workspace *workspace, const dwt_block_code *code, bool is_ht,
                   const dwt_block_samples *samples, dwt_scratch scratch)
{
    if (code->passes)
        return (is_ht ? workspace->ht.decode : workspace->classic.decode)(code, samples, scratch);
    memset(samples->coefficients, 0, samples->pitch * samples->height * sizeof(int32_t));
    return true;
}

/* Codes all planes of the magnitudes without their mid-point bits, and cuts the result at the same depth. */
static dwt_block_code encode_classic(const dwt_cpu_workspace *workspace, dwt_block_samples samples, dwt_reach reach,
                                     int32_t *spare, uint8_t *room, dwt_scratch scratch)
{
    const int32_t *values = samples.coefficients;
    const size_t count = samples.pitch * samples.height; /* a bound that no store can change lets the loop vectorise */
    for (size_t i = 0; i < count; i++)
        spare[i] = dwt_unmark(values[i]);
    samples.coefficients = spare;
    samples.planes--;
    dwt_classic_output output = {.room = room, .wants_lengths = true};
    dwt_classic_encode(workspace->isa, &samples, &output, scratch);
    const unsigned passes = dwt_passes_within(reach, output.passes);
    if (!passes)
        return (dwt_block_code){.bytes = room};
    return (dwt_block_code){room + 1, output.lengths[passes - 1], .passes = (uint8_t)passes,
                            .missing_planes = output.missing_planes};
}

static bool recode_block(dwt_cpu_workspace *workspace, const dwt_job *job, uint32_t index)
{
    dwt_scratch scratch = dwt_cpu_scratch(workspace);
    int32_t *values = DWT_TAKE(scratch, int32_t, VALUE_ROOM), *again = DWT_TAKE(scratch, int32_t, VALUE_ROOM);
    uint8_t *bytes = DWT_TAKE(scratch, uint8_t, BLOCK_ROOM);
    const dwt_block_place place = dwt_locate_block(&job->plan, index);
    const dwt_tile_component *component = &job->plan.components[place.component];
    const dwt_band *band = &component->bands[place.band];
    const dwt_rect area = dwt_block_area(band, place.column, place.row);
    dwt_block_samples samples = {
        .coefficients = values,
        .pitch = dwt_rect_width(area),
        .width = dwt_rect_width(area),
        .height = dwt_rect_height(area),
        .type = DWT_COEFFICIENT_I32,
        .orientation = band->orientation,
        .planes = band->planes + 1,
        .style = component->coding->style,
    };
    dwt_block *block = &job->blocks[index];
    dwt_reach reach;
    if (!dwt_find_reach(block, band->planes, &reach))
        return true;
    assert(dwt_classic_room(&samples) <= BLOCK_ROOM);
    dwt_block_code code = dwt_cpu_code_of(job, block, samples.style);
    if (!decode(workspace, &code, block->is_ht, &samples, scratch)) {
        block->damaged = true;
        return true;
    }

    const bool to_ht = job->new_coder == DWT_CODER_HT;
    samples.style &= DWT_STYLE_CAUSAL;
    code =
        to_ht ? dwt_ht_encode_passes(&workspace->ht, &samples, reach.plane + 1u, reach.more_passes + 1u, bytes, scratch)
              : encode_classic(workspace, samples, reach, again, bytes, scratch);
    samples.coefficients = again;
    const bool exact = decode(workspace, &code, to_ht, &samples, scratch) &&
                       memcmp(values, again, dwt_rect_area(area) * sizeof *values) == 0;
    void *kept = dwt_cpu_take(workspace, &workspace->coded, code.length, 1);
    if (!kept)
        return false;
    *block = (dwt_block){
        .offset = (uintptr_t)(code.length ? memcpy(kept, code.bytes, code.length) : kept),
        .length = code.length,
        .refinement_length = (uint16_t)code.refinement_length,
        .passes = code.passes,
        .missing_planes = code.missing_planes,
        .is_ht = to_ht,
        .inexact = !exact,
    };
    return true;
}

static void recode_blocks(void *user, size_t task, unsigned thread)
{
    (void)thread;
    const tile_recoding *tile = user;
    const dwt_job *job = tile->job;
    const uint32_t end = (uint32_t)DWT_MIN((task + 1) * BLOCKS_A_TASK, job->plan.block_count);
    for (uint32_t index = (uint32_t)task * BLOCKS_A_TASK; index < end && !tile->call->refused; index++)
        if (job->blocks[index].passes && !recode_block(tile->call->workspace, job, index))
            tile->call->refused = true;
}

static void recode_tile(void *user, size_t index, unsigned thread)
{
    (void)thread;
    recoding *call = user;
    tile_recoding tile = {call, call->jobs[index]};
    dwt_pool *pool = call->workspace->options.pool;
    dwt_pool_run(pool, dwt_pool_threads(pool), DIVANDRND(tile.job->plan.block_count, BLOCKS_A_TASK), recode_blocks,
                 &tile);
}

dwt_status dwt_cpu_recode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    recoding call = {dwt_cpu_workspace_of(workspace), jobs, false};
    dwt_pool *pool = call.workspace->options.pool;
    dwt_cpu_forget_blocks(call.workspace);
    dwt_pool_run(pool, dwt_pool_threads(pool), count, recode_tile, &call);
    return call.refused ? dwt_cpu_refusal(call.workspace, diag) : DWT_OK;
}
