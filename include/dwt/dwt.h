/*
 * libdwt: HTJ2K, JPEG 2000 and the bare 5/3 and 9/7 wavelets, on the GPU and on the CPU.
 *
 * Rules that hold for the whole API:
 * - A struct that starts with `struct_size` may gain fields at its end. Start from its DWT_*_DEFAULTS and set what
 *   you need; the library takes the defaults for fields that your program was built without.
 * - A call that fails returns a status and leaves a sentence in dwt_context_error(). Nothing prints, exits or aborts.
 * - Every back end, instruction set and thread count gives the same bytes and the same samples.
 */
#ifndef DWT_DWT_H
#define DWT_DWT_H

#include "dwt/coding.h"
#include "dwt/context.h"
#include "dwt/decode.h"
#include "dwt/encode.h"
#include "dwt/file.h"
#include "dwt/header.h"
#include "dwt/image.h"
#include "dwt/init.h"
#include "dwt/metadata.h"
#include "dwt/ticket.h"
#include "dwt/tile_writer.h"
#include "dwt/transcode.h"
#include "dwt/transform.h"

#endif
