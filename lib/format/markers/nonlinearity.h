/* NLT (T.801 A.3.10), as far as it says that samples are floats. */
#ifndef DWT_FORMAT_MARKERS_NONLINEARITY_H
#define DWT_FORMAT_MARKERS_NONLINEARITY_H

#include "lib/format/markers/segments.h"
#include "lib/plan/parameters.h"

/* Starts as all zeros. */
typedef struct dwt_nlt_reader {
    bool *has_own; /* for each component: whether a segment has named it */
    bool has_default;
    uint32_t depth, type; /* of that */
} dwt_nlt_reader;

/* Between them, these mark the frame's components that are floats. The second follows the last segment. */
dwt_status dwt_read_nlt(dwt_nlt_reader *reader, dwt_frame *frame, dwt_reader in, const dwt_source *source);
dwt_status dwt_finish_nlt(const dwt_nlt_reader *reader, dwt_frame *frame, dwt_diag *diag);

/* Nothing, if no component is float. */
void dwt_put_nlt(dwt_writer *out, const dwt_frame *frame);

#endif
