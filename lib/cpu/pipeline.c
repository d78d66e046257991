#include "lib/cpu/pipeline.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "lib/base/machine.h"
#include "lib/cpu/rows.h"

/* A patch ends about this often, and waking a thread takes as long, so a thread without work looks out first. */
static const double linger_seconds = 300e-6;

typedef struct pipeline {
    dwt_pipeline_stage *stages;
    size_t count;
    dwt_claim *claims;
    unsigned threads;
    void *user;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    atomic_uint endings;
    uint64_t unstarted;
} pipeline;

uint32_t dwt_pipeline_connect(dwt_pipeline_stage *producer, dwt_pipeline_stage *consumer, uint32_t lead)
{
    const uint32_t strip = 1u << producer->height_log2;
    const uint32_t margins = 2u * consumer->reach + consumer->lag + producer->lag;
    /* What the strips that one of the consumer's meets may cover. */
    uint32_t least = 2 * strip;
    if (producer->depth < consumer->depth)
        least = 3 * strip + margins;
    else if (producer->depth > consumer->depth)
        least = strip + strip / 2 + margins;
    consumer->producers[consumer->producers[0] != NULL] = producer;
    producer->consumer = consumer;
    producer->ring = least + lead * strip;
    return producer->ring;
}

static uint64_t patch_count(const dwt_pipeline_stage *stage)
{
    return dwt_rect_area(stage->cells);
}

/* Where a cell's patches start along one axis. The last cell takes what the lag leaves over. */
static uint64_t patch_edge(const dwt_pipeline_stage *stage, uint32_t cell, uint32_t end_cell, unsigned size_log2)
{
    const uint64_t edge = (uint64_t)cell << size_log2;
    return cell == end_cell || cell == 0 ? edge : edge - stage->lag;
}

static uint32_t strip_of(const dwt_pipeline_stage *stage, uint64_t patch)
{
    return stage->cells.y0 + (uint32_t)(patch / dwt_rect_width(stage->cells));
}

static dwt_rect patch_area(const dwt_pipeline_stage *stage, uint64_t patch)
{
    const dwt_rect cells = stage->cells;
    const uint32_t column = cells.x0 + (uint32_t)(patch % dwt_rect_width(cells)), strip = strip_of(stage, patch);
    return dwt_rect_within(stage->area, patch_edge(stage, column, cells.x1, stage->width_log2),
                           patch_edge(stage, strip, cells.y1, stage->height_log2),
                           patch_edge(stage, column + 1, cells.x1, stage->width_log2),
                           patch_edge(stage, strip + 1, cells.y1, stage->height_log2));
}

static uint64_t patch_at(const dwt_pipeline_stage *stage, uint64_t x, uint64_t y)
{
    const dwt_rect cells = stage->cells;
    const uint32_t column = dwt_clamp_coordinate((x + stage->lag) >> stage->width_log2, cells.x0, cells.x1 - 1);
    const uint32_t strip = dwt_clamp_coordinate((y + stage->lag) >> stage->height_log2, cells.y0, cells.y1 - 1);
    return (uint64_t)(strip - cells.y0) * dwt_rect_width(cells) + (column - cells.x0);
}

static dwt_rect input_of(const dwt_pipeline_stage *stage, uint64_t patch)
{
    return dwt_rect_grow(patch_area(stage, patch), stage->area, stage->reach);
}

static uint64_t rescale(uint32_t coordinate, const dwt_pipeline_stage *from, const dwt_pipeline_stage *to)
{
    return (uint64_t)coordinate << from->depth >> to->depth;
}

static bool has_input(const dwt_pipeline_stage *stage, const dwt_pipeline_stage *producer)
{
    if (!producer)
        return true;
    const dwt_rect input = input_of(stage, stage->started);
    return producer->done >
           patch_at(producer, rescale(input.x1 - 1, stage, producer), rescale(input.y1 - 1, stage, producer));
}

/* A producer may write all of its cell, also outside its area, as one that decodes whole blocks does. */
static bool has_room(const dwt_pipeline_stage *stage)
{
    const dwt_pipeline_stage *consumer = stage->consumer;
    if (!consumer)
        return true;
    uint64_t oldest = patch_edge(stage, strip_of(stage, stage->done), stage->cells.y1, stage->height_log2);
    if (consumer->done < patch_count(consumer)) {
        const uint64_t unread = rescale(input_of(consumer, consumer->done).y0, consumer, stage);
        oldest = DWT_MIN(oldest, unread);
    }
    return ((uint64_t)(strip_of(stage, stage->started) + 1) << stage->height_log2) <= oldest + stage->ring;
}

/* This function and the next two are entered and left with the lock held. */
static dwt_pipeline_stage *first_ready(const pipeline *work)
{
    for (dwt_pipeline_stage *stage = work->stages; stage < work->stages + work->count; stage++)
        if (stage->started < patch_count(stage) && has_input(stage, stage->producers[0]) &&
            has_input(stage, stage->producers[1]) && has_room(stage))
            return stage;
    return NULL;
}

static void run_patch(pipeline *work, dwt_pipeline_stage *stage, unsigned thread)
{
    const uint64_t patch = stage->started++;
    work->unstarted--;
    work->claims[thread] = (dwt_claim){stage, patch};
    pthread_mutex_unlock(&work->lock);
    stage->run(work->user, stage->depth, patch_area(stage, patch), thread);
    pthread_mutex_lock(&work->lock);
    work->claims[thread].stage = NULL;
    stage->done = stage->started;
    for (unsigned other = 0; other < work->threads; other++)
        if (work->claims[other].stage == stage)
            stage->done = DWT_MIN(stage->done, work->claims[other].patch);
    atomic_fetch_add(&work->endings, 1);
    pthread_cond_broadcast(&work->ended);
}

static void await_ending(pipeline *work)
{
    const unsigned seen = atomic_load(&work->endings);
    pthread_mutex_unlock(&work->lock);
    for (const double end = dwt_seconds() + linger_seconds; atomic_load(&work->endings) == seen && dwt_seconds() < end;)
        sched_yield();
    pthread_mutex_lock(&work->lock);
    while (atomic_load(&work->endings) == seen)
        pthread_cond_wait(&work->ended, &work->lock);
}

static void work_through(void *user, size_t index, unsigned thread)
{
    (void)index;
    pipeline *work = user;
    pthread_mutex_lock(&work->lock);
    while (work->unstarted) {
        dwt_pipeline_stage *stage = first_ready(work);
        if (stage)
            run_patch(work, stage, thread);
        else
            await_ending(work);
    }
    pthread_mutex_unlock(&work->lock);
}

void dwt_pipeline_run(dwt_pool *pool, dwt_pipeline_stage *stages, size_t count, dwt_claim *claims, unsigned threads,
                      void *user)
{
    pipeline work = {
        .stages = stages,
        .count = count,
        .claims = claims,
        .threads = threads,
        .user = user,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .ended = PTHREAD_COND_INITIALIZER,
    };
    for (dwt_pipeline_stage *stage = stages; stage < stages + count; stage++) {
        stage->cells = dwt_rect_cells(stage->area, stage->width_log2, stage->height_log2);
        work.unstarted += patch_count(stage);
    }
    for (unsigned thread = 0; thread < threads; thread++)
        claims[thread].stage = NULL;
    dwt_pool_run(pool, threads, threads, work_through, &work);
    pthread_cond_destroy(&work.ended);
    pthread_mutex_destroy(&work.lock);
}
