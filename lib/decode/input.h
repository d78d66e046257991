/* Checking a caller's input and options, and opening the file. */
#ifndef DWT_DECODE_INPUT_H
#define DWT_DECODE_INPUT_H

#include "lib/format/format.h"
#include "lib/schedule/select_backend.h"

/* These two take a caller's input, which may be anything. The first gives NULL unless it has an open file. */
dwt_file *dwt_file_of_input(const dwt_input *callers);
void dwt_add_input_to_workload(const dwt_input *callers, dwt_workload *work);

/* For a call that is no batch, before the functions below: waits for the GPU, if it may be writing the input. */
dwt_status dwt_await_input(dwt_worker *first, const dwt_input *callers);

/* Copies and checks it. Bytes in device memory get a read_at, and *device_bytes is set to them; or else to NULL. */
dwt_status dwt_copy_in_input(dwt_worker *worker, dwt_input *input, const dwt_input *callers,
                             const uint8_t **device_bytes, dwt_arena *arena, dwt_diag *diag);

/* Copies the caller's input and options, of which NULL gives the defaults, and opens the file. */
dwt_status dwt_open_input(dwt_worker *worker, dwt_parsed_file *file, dwt_decode_options *options,
                          const dwt_input *input, const dwt_decode_options *callers, dwt_arena *arena, dwt_diag *diag);

#endif
