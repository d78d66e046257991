#include "lib/cpu/pipeline.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "lib/base/machine.h"
#include "lib/cpu/rows.h"

/* A patch ends about this often, and waking a thread takes as long, so a thread without work looks out first. */
static const double linger_seconds = 300e-6;

typedef struct pipeline {
    dwt_sweep *sweeps;
    size_t count;
    dwt_claim *claims;
    unsigned workers;
    void *user;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    atomic_uint endings;
    uint64_t unstarted;
} pipeline;

uint32_t dwt_sweep_feed(dwt_sweep *producer, dwt_sweep *consumer, uint32_t lead)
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

static uint64_t patch_count(const dwt_sweep *sweep)
{
    return dwt_rect_area(sweep->cells);
}

/* Where a cell's patches start along one axis. The last cell takes what the lag leaves over. */
static uint64_t patch_edge(const dwt_sweep *sweep, uint32_t cell, uint32_t end_cell, unsigned size_log2)
{
    const uint64_t edge = (uint64_t)cell << size_log2;
    return cell == end_cell || cell == 0 ? edge : edge - sweep->lag;
}

static uint32_t strip_of(const dwt_sweep *sweep, uint64_t patch)
{
    return sweep->cells.y0 + (uint32_t)(patch / dwt_rect_width(sweep->cells));
}

static dwt_rect patch_area(const dwt_sweep *sweep, uint64_t patch)
{
    const dwt_rect cells = sweep->cells;
    const uint32_t column = cells.x0 + (uint32_t)(patch % dwt_rect_width(cells)), strip = strip_of(sweep, patch);
    return dwt_rect_within(sweep->area, patch_edge(sweep, column, cells.x1, sweep->width_log2),
                           patch_edge(sweep, strip, cells.y1, sweep->height_log2),
                           patch_edge(sweep, column + 1, cells.x1, sweep->width_log2),
                           patch_edge(sweep, strip + 1, cells.y1, sweep->height_log2));
}

static uint64_t patch_at(const dwt_sweep *sweep, uint64_t x, uint64_t y)
{
    const dwt_rect cells = sweep->cells;
    const uint32_t column = dwt_clamp_coordinate((x + sweep->lag) >> sweep->width_log2, cells.x0, cells.x1 - 1);
    const uint32_t strip = dwt_clamp_coordinate((y + sweep->lag) >> sweep->height_log2, cells.y0, cells.y1 - 1);
    return (uint64_t)(strip - cells.y0) * dwt_rect_width(cells) + (column - cells.x0);
}

static dwt_rect input_of(const dwt_sweep *sweep, uint64_t patch)
{
    return dwt_rect_grow(patch_area(sweep, patch), sweep->area, sweep->reach);
}

static uint64_t rescale(uint32_t coordinate, const dwt_sweep *from, const dwt_sweep *to)
{
    return (uint64_t)coordinate << from->depth >> to->depth;
}

static bool has_input(const dwt_sweep *sweep, const dwt_sweep *producer)
{
    if (!producer)
        return true;
    const dwt_rect input = input_of(sweep, sweep->started);
    return producer->done >
           patch_at(producer, rescale(input.x1 - 1, sweep, producer), rescale(input.y1 - 1, sweep, producer));
}

/* A producer may write all of its cell, also outside its area, as one that decodes whole blocks does. */
static bool has_room(const dwt_sweep *sweep)
{
    const dwt_sweep *consumer = sweep->consumer;
    if (!consumer)
        return true;
    uint64_t oldest = patch_edge(sweep, strip_of(sweep, sweep->done), sweep->cells.y1, sweep->height_log2);
    if (consumer->done < patch_count(consumer)) {
        const uint64_t unread = rescale(input_of(consumer, consumer->done).y0, consumer, sweep);
        oldest = DWT_MIN(oldest, unread);
    }
    return ((uint64_t)(strip_of(sweep, sweep->started) + 1) << sweep->height_log2) <= oldest + sweep->ring;
}

/* This function and the next two are entered and left with the lock held. */
static dwt_sweep *first_ready(const pipeline *work)
{
    for (dwt_sweep *sweep = work->sweeps; sweep < work->sweeps + work->count; sweep++)
        if (sweep->started < patch_count(sweep) && has_input(sweep, sweep->producers[0]) &&
            has_input(sweep, sweep->producers[1]) && has_room(sweep))
            return sweep;
    return NULL;
}

static void run_patch(pipeline *work, dwt_sweep *sweep, unsigned worker)
{
    const uint64_t patch = sweep->started++;
    work->unstarted--;
    work->claims[worker] = (dwt_claim){sweep, patch};
    pthread_mutex_unlock(&work->lock);
    sweep->run(work->user, sweep->depth, patch_area(sweep, patch), worker);
    pthread_mutex_lock(&work->lock);
    work->claims[worker].sweep = NULL;
    sweep->done = sweep->started;
    for (unsigned other = 0; other < work->workers; other++)
        if (work->claims[other].sweep == sweep)
            sweep->done = DWT_MIN(sweep->done, work->claims[other].patch);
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

static void work_through(void *user, size_t index, unsigned worker)
{
    (void)index;
    pipeline *work = user;
    pthread_mutex_lock(&work->lock);
    while (work->unstarted) {
        dwt_sweep *sweep = first_ready(work);
        if (sweep)
            run_patch(work, sweep, worker);
        else
            await_ending(work);
    }
    pthread_mutex_unlock(&work->lock);
}

void dwt_pipeline_run(dwt_pool *pool, dwt_sweep *sweeps, size_t count, dwt_claim *claims, unsigned workers, void *user)
{
    pipeline work = {
        .sweeps = sweeps,
        .count = count,
        .claims = claims,
        .workers = workers,
        .user = user,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .ended = PTHREAD_COND_INITIALIZER,
    };
    for (dwt_sweep *sweep = sweeps; sweep < sweeps + count; sweep++) {
        sweep->cells = dwt_rect_cells(sweep->area, sweep->width_log2, sweep->height_log2);
        work.unstarted += patch_count(sweep);
    }
    for (unsigned worker = 0; worker < workers; worker++)
        claims[worker].sweep = NULL;
    dwt_pool_run(pool, workers, workers, work_through, &work);
    pthread_cond_destroy(&work.ended);
    pthread_mutex_destroy(&work.lock);
}
