/*
 * Runs stages that feed each other through rings. A stage cuts an area into patches, which start in raster order; a
 * row of patches is a strip. A patch may start once what it reads is written and what it overwrites has been read.
 * Threads take the first stage that has such a patch, so the order of the stages decides what stays in cache.
 */
#ifndef DWT_CPU_PIPELINE_H
#define DWT_CPU_PIPELINE_H

#include "kernels/common/rect.h"
#include "lib/base/pool.h"

typedef struct dwt_pipeline_stage dwt_pipeline_stage;

struct dwt_pipeline_stage {
    dwt_rect area;
    unsigned depth; /* its coordinates are those of depth 0, halved this often */
    uint8_t width_log2, height_log2;
    uint8_t lag;   /* patches are the cells of a partition that is anchored at 0, moved up and left by this much */
    uint8_t reach; /* how far around its patch it reads */
    void (*run)(void *user, unsigned depth, dwt_rect patch, unsigned thread);

    /* Set by dwt_pipeline_connect(). */
    const dwt_pipeline_stage *producers[2], *consumer;
    uint32_t ring;

    /* The pipeline's own. */
    dwt_rect cells;
    uint64_t started, done; /* patches; all before `done` have ended */
};

/*
 * Makes `consumer` read what `producer` writes; their depths differ by at most 1. Returns how many of the producer's
 * rows the ring between them must hold so that the producer can be `lead` strips further ahead than it has to be.
 * Between stages of one depth that is a whole number of strips.
 */
uint32_t dwt_pipeline_connect(dwt_pipeline_stage *producer, dwt_pipeline_stage *consumer, uint32_t lead);

/* What a thread is running. The pipeline needs one for each. */
typedef struct dwt_claim {
    const dwt_pipeline_stage *stage;
    uint64_t patch;
} dwt_claim;

void dwt_pipeline_run(dwt_pool *pool, dwt_pipeline_stage *stages, size_t count, dwt_claim *claims, unsigned threads,
                      void *user);

#endif
