/* Transcoding: a decoder's tier-2, the back end's change of block coder, and an encoder's tier-2. */
#ifndef DWT_ENCODE_TRANSCODE_H
#define DWT_ENCODE_TRANSCODE_H

#include "dwt/transcode.h"
#include "lib/schedule/batch.h"

dwt_status dwt_transcode_pictures(dwt_scheduler *scheduler, dwt_transcode_item *items, size_t count);

#endif
