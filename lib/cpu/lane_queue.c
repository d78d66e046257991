#include "lib/cpu/lane_queue.h"

#include <string.h>

enum {
    SAMPLES_A_REPORT = 1 << 16, /* to an early stop, so that threads seldom meet at its lock */
    LEAST_BLOCKS_A_WIDE_LANE = 2,
};

void dwt_cpu_record_classic_block(const dwt_job *job, dwt_block *record, const dwt_classic_output *output,
                                  const uint8_t *bytes)
{
    for (unsigned pass = 0; job->passes && pass < output->passes; pass++)
        job->passes[record->first_detail + pass] = (dwt_pass){output->lengths[pass], output->gains[pass]};
    *record = (dwt_block){
        .offset = (uintptr_t)bytes,
        .length = output->length,
        .first_detail = job->passes ? record->first_detail : 0,
        .passes = output->passes,
        .missing_planes = output->missing_planes,
    };
}

/* Adds what the queue has seen to its picture's early stop, and takes a new guess from that. */
static void report_to_stop(dwt_lane_queue *queue)
{
    if (!queue->stop)
        return;
    pthread_mutex_lock(&queue->workspace->lock);
    dwt_early_stop_report(queue->stop, queue->unreported_samples, &queue->unreported_bytes);
    queue->dropped_passes = dwt_early_stop_guess(queue->stop);
    pthread_mutex_unlock(&queue->workspace->lock);
    queue->unreported_samples = 0;
    queue->unreported_bytes = (dwt_pass_bytes){0};
}

static void take_block(void *user, const dwt_classic_request *request, const dwt_classic_output *output)
{
    dwt_lane_queue *queue = user;
    const dwt_job *job = request->job;
    dwt_block *record = request->record;
    queue->slab = queue->is_refused ? NULL : dwt_cpu_slab_with_room(queue->workspace, queue->slab, output->length);
    queue->is_refused = !queue->slab;
    if (queue->is_refused)
        return;
    dwt_cpu_record_classic_block(job, record, output, memcpy(queue->slab->free, output->room + 1, output->length));
    queue->slab->free += output->length;
    if (!queue->stop || job->early_stop != queue->stop)
        return;
    dwt_add_pass_bytes(&queue->unreported_bytes, job->passes + record->first_detail, output->passes,
                       output->dropped_passes);
    queue->unreported_samples += request->samples;
    if (queue->unreported_samples >= SAMPLES_A_REPORT)
        report_to_stop(queue);
}

dwt_lane_queue *dwt_cpu_take_lane_queues(const dwt_thread_budget *budget, uint64_t blocks)
{
    dwt_cpu_workspace *workspace = budget->workspace;
    const dwt_classic_coder *coder = &workspace->classic;
    const uint64_t each = blocks / dwt_cpu_free_threads(workspace, budget->threads);
    const dwt_lane_encoder *encoder =
        (each >= (uint64_t)LEAST_BLOCKS_A_WIDE_LANE * DWT_MOST_LANES ? coder->wide : coder->narrow)->encoder;
    dwt_lane_queue *queues = dwt_cpu_take(workspace, budget->arena, budget->threads, sizeof *queues);
    uint8_t *rooms = dwt_cpu_take(workspace, budget->arena, budget->threads, encoder->room);
    if (!queues || !rooms)
        return NULL;
    for (unsigned thread = 0; thread < budget->threads; thread++)
        queues[thread] =
            (dwt_lane_queue){.workspace = workspace, .encoder = encoder, .room = rooms + thread * encoder->room};
    return queues;
}

bool dwt_cpu_queue_block(dwt_lane_queue *queue, dwt_job *job, dwt_block *record, const dwt_block_samples *samples)
{
    /* A thread that gets no block leaves its room untouched. */
    if (!queue->is_started)
        queue->encoder->start(queue->room, take_block, queue);
    queue->is_started = true;
    if (queue->stop != job->early_stop) {
        report_to_stop(queue);
        queue->stop = job->early_stop;
        queue->dropped_passes = 0;
        report_to_stop(queue);
    }
    const dwt_classic_request request = {
        .wants_lengths = job->passes,
        .wants_gains = job->wants_gains,
        .dropped_passes = (uint8_t)queue->dropped_passes,
        .samples = (uint16_t)(samples->width * samples->height),
        .job = job,
        .record = record,
    };
    return queue->encoder->add(queue->room, samples, &request, dwt_cpu_scratch(queue->workspace));
}

static void finish_queue(void *user, size_t index, unsigned thread)
{
    (void)thread;
    dwt_lane_queue *queue = (dwt_lane_queue *)user + index;
    if (!queue->is_started)
        return;
    double clock = dwt_cpu_clock(queue->workspace);
    queue->encoder->finish(queue->room);
    report_to_stop(queue);
    dwt_cpu_return_slab(queue->workspace, queue->slab);
    dwt_cpu_charge(queue->workspace, DWT_STAGE_BLOCKS, &clock);
}

bool dwt_cpu_finish_lane_queues(dwt_lane_queue *queues, const dwt_thread_budget *budget)
{
    dwt_pool_run(budget->workspace->options.pool, budget->threads, budget->threads, finish_queue, queues);
    for (unsigned thread = 0; thread < budget->threads; thread++)
        if (queues[thread].is_refused)
            return false;
    return true;
}
