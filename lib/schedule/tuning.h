/*
 * Every figure of the scheduler that depends on the hardware. None changes a result. The times were measured on an H200
 * beside 16 cores of a Xeon with AVX-512, as docs/performance.md describes, and rounded. The sizes and counts are round
 * numbers, with which that machine gives the speeds stated there.
 */
#ifndef DWT_SCHEDULE_TUNING_H
#define DWT_SCHEDULE_TUNING_H

#include <stdbool.h>
#include <stdint.h>

typedef enum dwt_work_kind {
    DWT_WORK_HT,
    DWT_WORK_CLASSIC,
    DWT_WORK_TRANSFORM,
} dwt_work_kind;

/* What `auto` compares, in seconds, for pictures in ordinary host memory. */
static const double dwt_gpu_start_seconds = 0.45;
static const struct {
    double cpu_sample; /* on one thread */
    double gpu_sample, gpu_call;
} dwt_work_seconds[] = {
    [DWT_WORK_HT] = {2.5e-9, 0.3e-9, 0.4e-3},
    [DWT_WORK_CLASSIC] = {16e-9, 0.4e-9, 5e-3},
    [DWT_WORK_TRANSFORM] = {1.5e-9, 1.5e-9, 0.1e-3},
};
/* For a sample on one thread. Transcoding takes classic blocks one at a time. */
static const double dwt_cpu_transcoding_seconds = 55e-9;

/* Costs are in samples. */
enum {
    DWT_COMPONENT_COST = 1024,          /* of a component's plan and headers, even where it is empty */
    DWT_HEADER_COST_A_THREAD = 4 << 20, /* the headers of fewer samples are not worth waking a thread for */
    DWT_BYTES_A_SAMPLE = 20,            /* a generous guess at a group's working memory */
    DWT_LISTED_BYTES_A_SAMPLE = 40,     /* the same where every decision of the classic coder is listed */
    DWT_ENOUGH_LISTED_COST = 40 << 20,  /* for such a group */
};

/* For decodes that are queued on a GPU, whose pixels stay there. */
enum {
    DWT_QUEUED_BYTES_A_SAMPLE = 10,
    DWT_LEAST_QUEUED_COST = 16 << 20, /* with room for less than this each, there are fewer workers */
    DWT_HT_ROUNDS = 4,
    DWT_LONG_BATCH_COST = 2000 << 20,
    DWT_LEAST_ROUND_COST = 2 << 20,
    DWT_MODEST_CLASSIC_COST = 200 << 20, /* in flight, these take about 1 GiB */
    DWT_QUEUED_CLASSIC_COST = 128 << 20, /* enough for one group */
};
/* The end of such a batch is mostly so near that sleeping, and being woken, would add much to its time. */
static const double dwt_poll_seconds = 1e-3;

enum {
    /* CUDA gives a process 8 hardware queues by default. Further streams would share them, and wait for each other. */
    DWT_MOST_STREAMS = 8,
    DWT_ENOUGH_JOBS_IN_COMPANY = 64, /* a picture with a target holds up to 300 KB of the host's memory meanwhile */
    DWT_BLOCKS_A_JOB = 128,          /* a job takes the host as long to describe as this many code-blocks */
    DWT_LEAST_SHARED_BLOCKS = 6400,  /* fewer are not worth the launches that a helper adds */
};

/* How a batch is cut up for one back end. */
typedef struct dwt_tuning {
    /* A worker takes no more pictures once its group costs this much. A classic block is a long, serial job. */
    uint64_t enough_cost, enough_classic_cost;
    uint64_t most_cost; /* a picture that would pass this is cut into several groups */
    unsigned most_workers;
    unsigned most_encoders; /* of small pictures. An encoder's stream is idle while it writes packet headers. */
    /* Its classic encoder lists every decision, which takes memory but fills the device with a small group. */
    bool lists_decisions;
    /* Not 0: more than it can encode, by which the starts of its workers are spread out. */
    unsigned samples_a_nanosecond;
} dwt_tuning;

static const dwt_tuning dwt_cpu_tuning = {1 << 20, 1 << 20, 64 << 20, UINT32_MAX, UINT32_MAX, false, 0};
static const dwt_tuning dwt_gpu_tuning = {20 << 20, 64 << 20, 256 << 20, DWT_MOST_STREAMS, 16, true, 350};

#endif
