/* A file that is written tile by tile, as the caller makes them. Memory follows the tiles in hand, not the picture. */
#ifndef DWT_TILE_WRITER_H
#define DWT_TILE_WRITER_H

#include "dwt/encode.h"
#include "dwt/header.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dwt_tile_writer dwt_tile_writer;

typedef struct dwt_tile_writer_options {
    size_t struct_size;
    dwt_write_callback write_at; /* called only on the caller's thread */
    void *user;
    uint32_t rsiz; /* 1 or 2: the caller vouches that a classic file keeps to T.800's profile 0 or 1 */
    /* True: the channel definition box has these entries, or is left out if there are none. */
    bool defines_channels;
    uint32_t definition_count;
    const dwt_channel_definition *definitions;
} dwt_tile_writer_options;

// clang-format off
#define DWT_TILE_WRITER_DEFAULTS {sizeof(dwt_tile_writer_options), NULL, NULL, 0, false, 0, NULL}
// clang-format on

/*
 * `picture` describes the whole, and its pixels are not read. What it and the options point to must last until the
 * writer is freed. Any context may then take the writer, one at a time.
 *
 * Targets need the classic coder, and differ from those of dwt_encode(), since no tile can wait for the others:
 * - They cut the passes of the 9/7 at `step`, which may and for DWT_USE_97 must go with them, or else those of the 5/3.
 * - Each tile gets its share of a size. One that is too small is raised to 30 bytes of packets, or to empty ones.
 * - Each tile aims at a PSNR by the coder's estimate. One that is out of reach keeps every pass.
 * Without `ranges`, a quality takes the samples to use their whole depth. A no-data value is not supported. A delivery
 * profile needs one tile, which is coded as by dwt_encode(); a frame of film may be put in boxes.
 */
DWT_API dwt_status dwt_tile_writer_open(dwt_context *context, const dwt_image *picture,
                                        const dwt_encode_options *options,
                                        const dwt_tile_writer_options *writer_options, dwt_tile_writer **writer);

/*
 * Codes and writes the next `count` tiles, in the order of their indices. Each image has its tile's size and the
 * picture's depths. Bytes are written in order, except that the last tile completes the file: if that has boxes or TLM,
 * its head is then written again. After a failure other than DWT_ERROR_IO nothing was written, and the same tiles may
 * be given again.
 */
DWT_API dwt_status dwt_tile_writer_add(dwt_context *context, dwt_tile_writer *writer, const dwt_image *tiles,
                                       size_t count);

/* Accepts NULL. */
DWT_API void dwt_tile_writer_free(dwt_tile_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
