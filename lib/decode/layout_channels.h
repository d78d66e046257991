/* Which channels a decode gives, what each is made from, and at what depth. */
#ifndef DWT_DECODE_LAYOUT_CHANNELS_H
#define DWT_DECODE_LAYOUT_CHANNELS_H

#include "lib/decode/layout.h"

/* Sets all that a layout says of channels and colours, but for their areas. */
dwt_status dwt_choose_channels(dwt_layout *layout, const dwt_parsed_file *file, const dwt_decode_options *options,
                               dwt_arena *arena, dwt_diag *diag);

#endif
