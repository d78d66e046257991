/* What values an encoder's source samples take. Memory comes from worker->trial_arena. */
#ifndef DWT_ENCODE_RANGES_H
#define DWT_ENCODE_RANGES_H

#include "dwt/encode.h"
#include "kernels/common/range.h"
#include "lib/schedule/worker.h"

/* Adds to what has been seen of each component of an image that has been copied in, whose data is at hand. Colours
 * share theirs. */
dwt_status dwt_see_image(dwt_worker *worker, const dwt_image *image, dwt_no_data no_data, dwt_values_seen *seen,
                         dwt_diag *diag);

/* As dwt_measure_ranges(), on the first worker. Reports to the runtime's diag. */
dwt_status dwt_measure_image(dwt_worker *worker, const dwt_image *callers, dwt_no_data no_data, dwt_range *ranges);

/* One for each component, that has seen nothing; NULL if memory runs out. */
dwt_values_seen *dwt_take_values_seen(dwt_arena *arena, uint32_t components);

static inline dwt_range dwt_range_of(dwt_values_seen seen)
{
    return seen.least <= seen.most ? (dwt_range){seen.least, seen.most} : (dwt_range){0, 0};
}

#endif
