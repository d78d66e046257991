/* How many workers a batch gets and how large their groups are, so that all fit the memory together. */
#ifndef DWT_SCHEDULE_BATCH_PLAN_H
#define DWT_SCHEDULE_BATCH_PLAN_H

#include "lib/schedule/select_backend.h"

typedef struct dwt_batch_plan {
    unsigned workers, helpers_each;
    uint64_t enough_cost, enough_classic_cost, most_cost; /* as in dwt_tuning, for this batch */
    uint64_t stagger;                                     /* nanoseconds between the starts of two workers */
} dwt_batch_plan;

/* For the runtime's back end, and at least one picture. */
dwt_batch_plan dwt_plan_batch(const dwt_runtime *runtime, const dwt_workload *load, size_t pictures);

/* Whether workers should go on to their next groups while the GPU decodes. That takes a ticket, and rules out helpers.
 */
bool dwt_batch_wants_ticket(const dwt_runtime *runtime, size_t pictures);

#endif
