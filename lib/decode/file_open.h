/* Opening a file for many decodes. */
#ifndef DWT_DECODE_FILE_OPEN_H
#define DWT_DECODE_FILE_OPEN_H

#include "dwt/file.h"
#include "lib/schedule/worker.h"

/* Takes options that have been copied in. */
dwt_status dwt_make_file(dwt_worker *first, const dwt_input *input, const dwt_file_options *options, dwt_file **result,
                         dwt_diag *diag);

#endif
