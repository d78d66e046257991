/* Where an encoder's bytes go: into the caller's memory, or through a buffer to the caller's callback. */
#ifndef DWT_ENCODE_SINK_H
#define DWT_ENCODE_SINK_H

#include "lib/format/format.h"
#include "lib/schedule/select_backend.h"

typedef struct dwt_sink {
    dwt_output output;
    dwt_output *callers;
    const dwt_runtime *runtime; /* for an output in device memory; otherwise NULL */
    uint64_t size;              /* so far, counting the room left for the head */
} dwt_sink;

dwt_status dwt_sink_open(dwt_sink *sink, dwt_output *callers, dwt_diag *diag);

/* Follows that, for an output that may be in device memory. */
dwt_status dwt_sink_check_memory(dwt_sink *sink, dwt_worker *worker, dwt_diag *diag);

/* Whether a caller's output, which may be anything, is in device memory. */
bool dwt_is_device_output(const dwt_output *callers);

/* Leaves room for the head. Comes before the first tile. */
void dwt_sink_begin(dwt_sink *sink, const dwt_file_spec *spec);

/* Sets the destination of the next tile, and says where in the file that is. Tiles that do not fit are only counted. */
dwt_status dwt_sink_place(dwt_sink *sink, dwt_job *job, uint64_t *offset, dwt_diag *diag);

/* Passes on a tile that the back end has gathered. */
dwt_status dwt_sink_deliver(const dwt_sink *sink, const dwt_job *job, uint64_t offset, dwt_diag *diag);

/* Writes the tail and the head, and tells the caller the size. */
dwt_status dwt_sink_close(dwt_sink *sink, const dwt_file_spec *spec, dwt_arena *arena, dwt_diag *diag);

#endif
