/* Checking a caller's input and options, and opening the file. */
#ifndef DWT_DECODE_INPUT_H
#define DWT_DECODE_INPUT_H

#include "lib/format/format.h"

dwt_status dwt_copy_in_input(dwt_input *input, const dwt_input *callers, dwt_diag *diag);

/* Copies the caller's input and options, of which NULL gives the defaults, and opens the file. */
dwt_status dwt_open_input(dwt_parsed_file *file, dwt_decode_options *options, const dwt_input *input,
                          const dwt_decode_options *callers, dwt_arena *arena, dwt_diag *diag);

#endif
