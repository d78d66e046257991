/* Where an encoder's bytes go: into the caller's memory, or through a buffer to the caller's callback. */
#ifndef DWT_ENCODE_SINK_H
#define DWT_ENCODE_SINK_H

#include "lib/format/format.h"

typedef struct dwt_sink {
    dwt_output output;
    dwt_output *callers;
    uint64_t size; /* so far, counting the room left for the head */
} dwt_sink;

dwt_status dwt_sink_open(dwt_sink *sink, dwt_output *callers, dwt_diag *diag);

/* Leaves room for the head. Comes before the first tile. */
void dwt_sink_begin(dwt_sink *sink, const dwt_file_spec *spec);

/* Sets the destination of the next tile, and says where in the file that is. Tiles that do not fit are only counted. */
dwt_status dwt_sink_place(dwt_sink *sink, dwt_job *job, uint64_t *offset, dwt_diag *diag);

/* Passes on a tile that the back end has gathered. */
dwt_status dwt_sink_deliver(const dwt_sink *sink, const dwt_job *job, uint64_t offset, dwt_diag *diag);

/* Writes the tail and the head, and tells the caller the size. */
dwt_status dwt_sink_close(dwt_sink *sink, const dwt_file_spec *spec, dwt_arena *arena, dwt_diag *diag);

#endif
