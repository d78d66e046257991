/* COD, COC, QCD, QCC, RGN and POC (T.800 A.6), of the main header or of one tile's headers. */
#ifndef DWT_FORMAT_MARKERS_CODING_READ_H
#define DWT_FORMAT_MARKERS_CODING_READ_H

#include "lib/format/markers/segments.h"
#include "lib/plan/parameters.h"

/* A coding, and what else a tile needs to know to change a part of it. */
typedef struct dwt_stated_coding {
    dwt_tile_coding *coding;
    uint8_t *step_counts; /* of each component */
} dwt_stated_coding;

/*
 * COC and QCC go straight to their component. COD and QCD wait until the end, and then go to the components that had
 * none. As a tile starts from a copy of the main header's result, that gives the standard's precedence in any order.
 */
typedef struct dwt_coding_reader {
    const dwt_frame *frame;
    dwt_arena *arena;
    dwt_diag *diag;
    dwt_stated_coding result;
    struct dwt_own_segments *own; /* of each component */
    dwt_component_coding common;
    uint8_t common_step_count;
    bool has_cod, has_qcd, inherits;
    dwt_list progressions;
} dwt_coding_reader;

static inline bool dwt_is_coding_marker(uint32_t marker)
{
    return marker == DWT_COD || marker == DWT_COC || (marker >= DWT_QCD && marker <= DWT_POC);
}

/* `inherited` is NULL for the main header. */
dwt_status dwt_coding_start(dwt_coding_reader *reader, const dwt_frame *frame, const dwt_stated_coding *inherited,
                            dwt_arena *arena, dwt_diag *diag);
dwt_status dwt_coding_read(dwt_coding_reader *reader, const dwt_segment *segment);
/* Completes and checks the result. */
dwt_status dwt_coding_finish(dwt_coding_reader *reader);

#endif
