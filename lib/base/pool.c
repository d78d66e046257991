#include "lib/base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/common/portable.h"
#include "lib/base/machine.h"

enum {
    MOST_THREADS = 1024
};

/* Waking a thread takes about this long, so one that has just worked looks out for more before it sleeps. */
static const double linger_seconds = 200e-6;

typedef struct loop {
    struct loop *next_open;
    dwt_task task;
    void *user;
    size_t count;
    atomic_size_t next_index;
    unsigned threads, joined;
    atomic_uint helping;
} loop;

typedef struct helper {
    pthread_t thread;
    dwt_pool *pool;
    void *room;
} helper;

struct dwt_pool {
    pthread_mutex_t lock;
    pthread_cond_t opened, left;
    loop *open;
    atomic_uint openings;
    atomic_uint users;
    pid_t process;
    bool closing;
    unsigned threads, started, busy;
    helper helpers[];
};

static _Thread_local void *own_room;

void *dwt_helper_room(void)
{
    return own_room;
}

static void run_tasks(loop *work, unsigned thread)
{
    for (size_t index; (index = atomic_fetch_add(&work->next_index, 1)) < work->count;)
        work->task(work->user, index, thread);
}

static void linger_while(const atomic_uint *value, unsigned same, double since)
{
    const double end = since + linger_seconds;
    while (atomic_load(value) == same && dwt_seconds() < end)
        sched_yield();
}

static loop *find_work(const dwt_pool *pool)
{
    for (loop *work = pool->open; work; work = work->next_open)
        if (work->joined < work->threads && atomic_load(&work->next_index) < work->count)
            return work;
    return NULL;
}

/* This function and the next are entered and left with the lock held. */
static void help_with(dwt_pool *pool, loop *work)
{
    const unsigned thread = work->joined++;
    atomic_fetch_add(&work->helping, 1);
    pool->busy++;
    pthread_mutex_unlock(&pool->lock);
    run_tasks(work, thread);
    pthread_mutex_lock(&pool->lock);
    pool->busy--;
    if (atomic_fetch_sub(&work->helping, 1) == 1)
        pthread_cond_broadcast(&pool->left);
}

static void await_opening(dwt_pool *pool, double last_worked)
{
    const unsigned seen = atomic_load(&pool->openings);
    pthread_mutex_unlock(&pool->lock);
    linger_while(&pool->openings, seen, last_worked);
    pthread_mutex_lock(&pool->lock);
    while (atomic_load(&pool->openings) == seen)
        pthread_cond_wait(&pool->opened, &pool->lock);
}

static void *helper_main(void *argument)
{
    const helper *self = argument;
    dwt_pool *pool = self->pool;
    own_room = self->room;
    pthread_mutex_lock(&pool->lock);
    for (double last_worked = 0; !pool->closing;) {
        loop *work = find_work(pool);
        if (work) {
            help_with(pool, work);
            last_worked = dwt_seconds();
        } else {
            await_opening(pool, last_worked);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static bool start_helper(dwt_pool *pool, helper *next)
{
    *next = (helper){.pool = pool, .room = dwt_heap_allocate(DWT_HELPER_ROOM)};
    if (next->room && pthread_create(&next->thread, NULL, helper_main, next) == 0)
        return true;
    free(next->room);
    return false;
}

static void open_loop(dwt_pool *pool, loop *work)
{
    pthread_mutex_lock(&pool->lock);
    const unsigned wanted = DWT_MIN(pool->busy + work->threads, pool->threads) - 1;
    while (pool->started < wanted && start_helper(pool, &pool->helpers[pool->started]))
        pool->started++;
    work->next_open = pool->open;
    pool->open = work;
    atomic_fetch_add(&pool->openings, 1);
    const bool wants_all = work->threads > pool->started - pool->busy;
    pthread_mutex_unlock(&pool->lock);
    if (wants_all)
        pthread_cond_broadcast(&pool->opened);
    for (unsigned woken = 1; !wants_all && woken < work->threads; woken++)
        pthread_cond_signal(&pool->opened);
}

static void close_loop(dwt_pool *pool, loop *work)
{
    for (unsigned helping, last = 0; (helping = atomic_load(&work->helping)) != 0 && helping != last; last = helping)
        linger_while(&work->helping, helping, dwt_seconds());
    pthread_mutex_lock(&pool->lock);
    while (atomic_load(&work->helping))
        pthread_cond_wait(&pool->left, &pool->lock);
    loop **link = &pool->open;
    while (*link != work)
        link = &(*link)->next_open;
    *link = work->next_open;
    pthread_mutex_unlock(&pool->lock);
}

void dwt_pool_run(dwt_pool *pool, unsigned threads, size_t count, dwt_task task, void *user)
{
    threads = DWT_MIN(threads, pool->threads);
    loop work = {.task = task, .user = user, .count = count, .threads = DWT_MIN(threads, count), .joined = 1};
    if (work.threads <= 1) {
        run_tasks(&work, 0);
        return;
    }
    open_loop(pool, &work);
    run_tasks(&work, 0);
    close_loop(pool, &work);
}

dwt_pool *dwt_pool_new(unsigned threads)
{
    threads = DWT_MIN(threads ? threads : dwt_usable_cores(), (unsigned)MOST_THREADS);
    dwt_pool *pool = calloc(1, sizeof *pool + threads * sizeof pool->helpers[0]);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->opened, NULL);
    pthread_cond_init(&pool->left, NULL);
    pool->threads = threads;
    pool->users = 1;
    pool->process = getpid();
    return pool;
}

bool dwt_pool_retain(dwt_pool *pool)
{
    pool->users++;
    return pool->process == getpid();
}

void dwt_pool_release(dwt_pool *pool)
{
    if (!pool || pool->process != getpid() || atomic_fetch_sub(&pool->users, 1) > 1)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    atomic_fetch_add(&pool->openings, 1);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->opened);
    for (unsigned i = 0; i < pool->started; i++) {
        pthread_join(pool->helpers[i].thread, NULL);
        free(pool->helpers[i].room);
    }
    pthread_cond_destroy(&pool->left);
    pthread_cond_destroy(&pool->opened);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

unsigned dwt_pool_threads(const dwt_pool *pool)
{
    return pool->threads;
}
