/* Windows of one file in a batch would each parse its headers. So the file is opened for them, as the caller might
 * have. */
#ifndef DWT_DECODE_SHARED_INPUTS_H
#define DWT_DECODE_SHARED_INPUTS_H

#include "dwt/decode.h"
#include "lib/schedule/select_backend.h"

typedef struct dwt_shared_inputs {
    dwt_decode_item *items; /* a copy of the caller's, with open files for inputs; NULL if no input is shared */
    dwt_input *opened;
    size_t opened_count;
} dwt_shared_inputs;

/* Cannot fail: an input that does not open is left for its items to report. */
void dwt_share_inputs(dwt_shared_inputs *shared, dwt_worker *first, const dwt_decode_item *items, size_t count);

/* Gives the caller's items their statuses. */
void dwt_unshare_inputs(dwt_shared_inputs *shared, dwt_decode_item *items, size_t count);

#endif
