/*
 * One block coder's bytes to the other's, as lib/cpu/recode.c does it, with all the blocks of a group in each step:
 *
 *     old bytes -decode-> marked values -split-> indices -encode-> pieces -join-> new bytes -decode-> marked values
 *
 * The host waits for the lengths of the pieces, and again for the comparison of the values. No wavelet runs, so a block
 * needs no place in a band, and one without passes costs nothing.
 */
#include "kernels/cuda/recode.h"
#include "kernels/common/quantiser.h"
#include "kernels/cuda/bytes.h"
#include "lib/cuda/decode.h"
#include "lib/plan/reach.h"

enum {
    PITCH_UNIT = 8, /* keeps every row aligned as dwt_cuda_block asks */
    GROUP_SIDE = 4,
    MOST_BLOCKS = 1 << 30, /* each may be two pieces */
};

/* A block that has passes. Its record, bytes and style are the old ones until the new bytes are joined. */
typedef struct listed_block {
    dwt_block *record;
    const uint8_t *bytes; /* on the device */
    const uint32_t *segment_lengths;
    dwt_cuda_block shape;
    size_t offset;       /* of its values, and of its indices */
    uint32_t decoded_as; /* its place in the decoders' latest table */
    dwt_reach reach;
} listed_block;

typedef struct recoding {
    dwt_cuda_workspace *workspace;
    listed_block *blocks;          /* those that become HT come first */
    dwt_cuda_recode_launch launch; /* counts them */
    size_t coefficient_size;
    uint8_t *marked, *indices;
    size_t refinement_size; /* 0 if no new block has SigProp */
    bool cuts_classic;      /* some new block stops above plane 0 */

    /* Each block's piece from its encoder. If any is refined, there follows one more for each HT block. */
    dwt_cuda_coded *pieces;
    dwt_cuda_summary *summaries;
    dwt_cuda_pass_records passes;
} recoding;

static void list_band(recoding *work, const dwt_job *job, const uint8_t *bytes, const dwt_band *band, uint8_t style)
{
    const bool is_narrow = band->planes <= DWT_CUDA_MOST_QUANTISED_PLANES;
    const dwt_coefficient_type type = is_narrow ? DWT_COEFFICIENT_I16 : DWT_COEFFICIENT_I32;
    for (uint32_t row = band->grid.y0; row < band->grid.y1; row++) {
        for (uint32_t column = band->grid.x0; column < band->grid.x1; column++) {
            dwt_block *record = &job->blocks[dwt_block_index(band, column, row)];
            dwt_reach reach;
            if (!dwt_find_reach(record, band->planes, &reach))
                continue;
            const dwt_rect area = dwt_block_area(band, column, row);
            const uint32_t width = dwt_rect_width(area), height = dwt_rect_height(area);
            const uint32_t pitch = DIVANDRND(width, PITCH_UNIT) * PITCH_UNIT;
            work->blocks[work->launch.count++] = (listed_block){
                .record = record,
                .bytes = bytes + record->offset,
                .segment_lengths = job->segment_lengths,
                .shape = {.pitch = pitch,
                          .width = (uint16_t)width,
                          .height = (uint16_t)height,
                          .type = (uint8_t)type,
                          .planes = band->planes,
                          .orientation = (uint8_t)band->orientation,
                          .style = style},
                .offset = work->coefficient_size,
                .reach = reach,
            };
            work->coefficient_size += dwt_coefficient_size(type) * pitch * DIVANDRND(height, GROUP_SIDE) * GROUP_SIDE;
        }
    }
}

static void list_jobs(recoding *work, dwt_job *const *jobs, size_t count, const uint8_t *const *bytes, dwt_coder coder)
{
    for (size_t j = 0; j < count; j++) {
        for (uint32_t c = 0; jobs[j]->new_coder == coder && c < jobs[j]->plan.component_count; c++) {
            const dwt_tile_component *component = &jobs[j]->plan.components[c];
            for (uint32_t b = 0; b < component->band_count; b++)
                list_band(work, jobs[j], bytes[j], &component->bands[b], component->coding->style);
        }
    }
}

static dwt_status list_blocks(recoding *work, dwt_job *const *jobs, size_t count, const uint8_t *const *bytes)
{
    dwt_cuda_workspace *workspace = work->workspace;
    dwt_diag *diag = workspace->queue.diag;
    uint64_t most = 0;
    for (size_t j = 0; j < count; j++)
        most += jobs[j]->plan.block_count;
    if (most > MOST_BLOCKS)
        return dwt_fail(diag, DWT_ERROR_LIMIT, "the GPU transcodes at most 2^30 code-blocks at once");
    work->blocks = dwt_cuda_take_host(workspace, most, sizeof *work->blocks);
    if (!work->blocks)
        return diag->status;
    list_jobs(work, jobs, count, bytes, DWT_CODER_HT);
    work->launch.ht_count = work->launch.count;
    list_jobs(work, jobs, count, bytes, DWT_CODER_CLASSIC);
    for (uint32_t i = 0; i < work->launch.count; i++) {
        const listed_block *block = &work->blocks[i];
        if (i >= work->launch.ht_count)
            work->cuts_classic |= block->reach.plane > 0;
        else if (block->reach.more_passes)
            work->refinement_size += dwt_cuda_refinement_size(&block->shape);
    }
    work->marked = dwt_cuda_take_device(workspace, work->coefficient_size, 1);
    work->indices = dwt_cuda_take_device(workspace, work->coefficient_size, 1);
    return work->marked && work->indices ? DWT_OK : diag->status;
}

static size_t count_segments(const listed_block *block)
{
    return block->record->is_ht ? 0 : dwt_cuda_count_segments(block->shape.style, block->record->passes);
}

/* With a step and integer coefficients, both decoders count half steps. */
static dwt_cuda_block for_decoder(const listed_block *block, uint8_t *values)
{
    const dwt_block *record = block->record;
    dwt_cuda_block described = block->shape;
    described.coefficients = values + block->offset;
    described.step = 1;
    described.bytes = block->bytes;
    described.length = record->length;
    described.refinement_length = record->refinement_length;
    described.passes = record->passes;
    described.missing_planes = record->missing_planes;
    return described;
}

/* Queues the decoding of all blocks to marked values. *damaged will have a flag for each, at its `decoded_as`. */
static dwt_status decode(recoding *work, uint8_t *values, uint8_t **damaged)
{
    dwt_cuda_workspace *workspace = work->workspace;
    listed_block *const end = work->blocks + work->launch.count;
    dwt_cuda_table_places sizes = {0};
    for (const listed_block *block = work->blocks; block < end; block++) {
        sizes.ht += block->record->is_ht;
        sizes.classic += !block->record->is_ht;
        sizes.segments += count_segments(block);
    }
    dwt_cuda_decoder_table table;
    DWT_TRY(dwt_cuda_start_table(workspace, sizes, &table));
    for (listed_block *block = work->blocks; block < end; block++) {
        const size_t segments = count_segments(block);
        const dwt_cuda_block described = for_decoder(block, values);
        block->decoded_as =
            dwt_cuda_add_to_table(&table, &described, !block->record->is_ht,
                                  segments ? block->segment_lengths + block->record->first_detail : NULL, segments);
    }
    *damaged = table.damaged;
    const dwt_cuda_mark before_coder = dwt_cuda_mark_memory(workspace);
    DWT_TRY(dwt_cuda_decode_table(workspace, &table));
    dwt_cuda_rewind_device(workspace, &before_coder);
    return DWT_OK;
}

static unsigned cleanup_planes(const listed_block *block)
{
    return block->shape.planes - block->reach.plane;
}

/* Uploads the tables of work->launch, and returns the host's copy of the encoders'; NULL on failure. */
static const dwt_cuda_block *describe_for_encoders(recoding *work)
{
    dwt_cuda_workspace *workspace = work->workspace;
    const uint32_t count = work->launch.count;
    dwt_cuda_block *records = dwt_cuda_take_pinned(workspace, count, sizeof *records);
    dwt_cuda_recoding *recodings = dwt_cuda_take_pinned(workspace, count, sizeof *recodings);
    uint8_t *refinement = dwt_cuda_take_device(workspace, work->refinement_size, 1);
    if (!records || !recodings || !refinement)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        const listed_block *block = &work->blocks[i];
        records[i] = block->shape;
        records[i].coefficients = work->indices + block->offset;
        records[i].style &= DWT_STYLE_CAUSAL;
        recodings[i] = (dwt_cuda_recoding){work->marked + block->offset, NULL, block->reach.plane,
                                           (uint8_t)(block->reach.more_passes + 1)};
        if (i >= work->launch.ht_count)
            continue;
        /* An old HT block may have a magnitude that is one too large, which the encoder must not cut. */
        records[i].planes = (uint8_t)DWT_MIN(cleanup_planes(block) + 1, DWT_MAX_WRITTEN_PLANES);
        if (block->reach.more_passes) {
            recodings[i].refinement = refinement;
            refinement += dwt_cuda_refinement_size(&block->shape);
        }
    }
    work->launch.blocks = dwt_cuda_upload(workspace, records, count, sizeof *records);
    work->launch.recodings = dwt_cuda_upload(workspace, recodings, count, sizeof *recodings);
    return work->launch.blocks && work->launch.recodings ? records : NULL;
}

static uint32_t count_pieces(const recoding *work)
{
    return work->launch.count + (work->refinement_size ? work->launch.ht_count : 0);
}

/* Queues the way from the marked values to the pieces and their summaries. */
static dwt_status encode(recoding *work)
{
    dwt_cuda_workspace *workspace = work->workspace;
    const dwt_cuda_queue *queue = &workspace->queue;
    const dwt_cuda_recode_launch *launch = &work->launch;
    const dwt_cuda_block *records = describe_for_encoders(work);
    work->pieces = dwt_cuda_take_device(workspace, count_pieces(work), sizeof *work->pieces);
    work->summaries = dwt_cuda_take_pinned(workspace, count_pieces(work), sizeof *work->summaries);
    if (!records || !work->pieces || !work->summaries)
        return queue->diag->status;
    const dwt_cuda_block_list ht = {records, launch->blocks, launch->ht_count};
    const dwt_cuda_block_list classic = {ht.host + ht.count, ht.device + ht.count, launch->count - ht.count};
    DWT_TRY(dwt_cuda_launch_split(queue, launch));
    DWT_TRY(dwt_cuda_ht_encode(workspace, &ht, work->pieces));
    if (work->refinement_size)
        DWT_TRY(dwt_cuda_launch_refine(queue, launch, work->pieces + launch->count));
    DWT_TRY(dwt_cuda_classic_encode(workspace, &classic, work->pieces + ht.count,
                                    work->cuts_classic ? &work->passes : NULL));
    workspace->is_slow |= classic.count > 0;
    return dwt_cuda_launch_summarise(queue, work->pieces, count_pieces(work), work->summaries);
}

static dwt_block new_ht_record(const recoding *work, uint32_t index)
{
    const listed_block *block = &work->blocks[index];
    const uint32_t cleanup = work->summaries[index].length;
    const uint32_t refinement = work->refinement_size ? work->summaries[work->launch.count + index].length : 0;
    if (!cleanup)
        return (dwt_block){.is_ht = true};
    return (dwt_block){.length = cleanup + refinement,
                       .refinement_length = (uint16_t)refinement,
                       .passes = (uint8_t)(1 + (refinement ? block->reach.more_passes : 0)),
                       .missing_planes = (uint8_t)(cleanup_planes(block) - 1),
                       .is_ht = true};
}

/* The encoder has coded every plane. Its records of this block's passes, if it made any, start at `first_pass`. */
static dwt_block new_classic_record(const recoding *work, uint32_t index, size_t first_pass)
{
    const dwt_cuda_summary whole = work->summaries[index];
    const unsigned passes = dwt_passes_within(work->blocks[index].reach, whole.passes);
    if (!passes)
        return (dwt_block){0};
    return (dwt_block){.length =
                           work->cuts_classic ? work->passes.passes[first_pass + passes - 1].length : whole.length,
                       .passes = (uint8_t)passes,
                       .missing_planes = whole.missing_planes};
}

/* Turns the jobs' records into an encoder's, and returns the length of all their bytes. */
static size_t take_new_records(const recoding *work, const uint8_t *damaged)
{
    size_t size = 0, first_pass = 0;
    for (uint32_t i = 0; i < work->launch.count; i++) {
        listed_block *block = &work->blocks[i];
        const bool is_ht = i < work->launch.ht_count;
        *block->record = is_ht ? new_ht_record(work, i) : new_classic_record(work, i, first_pass);
        block->record->offset = i;
        block->record->damaged = damaged[block->decoded_as];
        block->shape.style &= DWT_STYLE_CAUSAL;
        first_pass += is_ht ? 0 : work->summaries[i].passes;
        size += block->record->length;
    }
    return size;
}

/* A decoder needs each block's bytes together. Sets *coded to the device's table of them, for dwt_cuda_gather(). */
static dwt_status join_pieces(const recoding *work, size_t size, dwt_cuda_coded **coded)
{
    dwt_cuda_workspace *workspace = work->workspace;
    const uint32_t count = work->launch.count;
    uint8_t *to = dwt_cuda_take_device(workspace, size / DWT_CODED_MARGIN + 1, DWT_CODED_MARGIN);
    dwt_cuda_run *runs = dwt_cuda_take_pinned(workspace, count_pieces(work), sizeof *runs);
    dwt_cuda_coded *joined = dwt_cuda_take_pinned(workspace, count, sizeof *joined);
    if (!to || !runs || !joined)
        return workspace->queue.diag->status;
    uint32_t run_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const dwt_block *record = work->blocks[i].record;
        const uint32_t first_length = record->length - record->refinement_length;
        runs[run_count++] = (dwt_cuda_run){to, 0, i, first_length};
        if (record->refinement_length)
            runs[run_count++] = (dwt_cuda_run){to + first_length, 0, count + i, record->refinement_length};
        joined[i] = (dwt_cuda_coded){to, to, record->length, record->length, record->passes, record->missing_planes};
        work->blocks[i].bytes = to;
        to += record->length;
    }
    const dwt_cuda_run *uploaded = dwt_cuda_upload(workspace, runs, run_count, sizeof *runs);
    *coded = dwt_cuda_upload(workspace, joined, count, sizeof *joined);
    if (!uploaded || !*coded)
        return workspace->queue.diag->status;
    return dwt_cuda_launch_gather(&workspace->queue, uploaded, run_count, work->pieces, NULL);
}

/* Decodes the new bytes over the indices, and marks the blocks whose values have changed. */
static dwt_status check_new_blocks(recoding *work)
{
    dwt_cuda_workspace *workspace = work->workspace;
    uint8_t *damaged, *differs = dwt_cuda_take_flags(workspace, work->launch.count);
    if (!differs)
        return workspace->queue.diag->status;
    DWT_TRY(decode(work, work->indices, &damaged));
    DWT_TRY(dwt_cuda_launch_compare(&workspace->queue, &work->launch, differs));
    DWT_TRY(dwt_cuda_finish(workspace));
    for (uint32_t i = 0; i < work->launch.count; i++)
        work->blocks[i].record->inexact = differs[i] || damaged[work->blocks[i].decoded_as];
    return DWT_OK;
}

dwt_status dwt_cuda_recode(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count)
{
    recoding work = {.workspace = workspace};
    dwt_cuda_encoding *encoding = dwt_cuda_take_host(workspace, 1, sizeof *encoding);
    const uint8_t **bytes = dwt_cuda_take_host(workspace, count, sizeof *bytes);
    if (!encoding || !bytes)
        return workspace->queue.diag->status;
    uint8_t *damaged;
    DWT_TRY(dwt_cuda_send_coded(workspace, jobs, count, bytes));
    DWT_TRY(list_blocks(&work, jobs, count, bytes));
    DWT_TRY(decode(&work, work.marked, &damaged));
    DWT_TRY(encode(&work));
    DWT_TRY(dwt_cuda_finish(workspace));

    *encoding = (dwt_cuda_encoding){0};
    DWT_TRY(join_pieces(&work, take_new_records(&work, damaged), &encoding->coded));
    encoding->after_coder = dwt_cuda_mark_memory(workspace);
    DWT_TRY(check_new_blocks(&work));
    workspace->encoding = encoding;
    return DWT_OK;
}
