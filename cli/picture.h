/*
 * The pixels of any readable file. A small picture is held whole, in the source's mapping or in one of the worker's
 * buffers. A large one streams: its rows pass in bands, and memory does not grow with its height.
 */
#ifndef DWT_CLI_PICTURE_H
#define DWT_CLI_PICTURE_H

#include "cli/worker.h"

typedef struct cli_picture {
    cli_worker *worker;
    buffer_role role;
    const io_source *source;
    bool is_coded; /* JPEG 2000, decoded with `options`; otherwise an image, through `reader` */
    dwt_decode_options options;
    image_reader reader;
    dwt_image image;
    bool held;
    dwt_plane *planes;
    void *band;
} cli_picture;

/* Takes the rows of a picture from row `y` on. Decoded ones are interleaved and without gaps. */
typedef bool (*band_callback)(void *user, uint32_t y, const dwt_image *band);

bool source_is_coded(const io_source *source);

/* The coded bytes, as the library takes them. Needs only the picture's worker and source. */
dwt_input picture_input(const cli_picture *picture);

/*
 * These read the headers, and describe the picture in `image`. The first takes any file; the second only JPEG 2000,
 * to be decoded as the settings say, and the third as its options do. After a failure there is nothing to close.
 */
bool picture_open(cli_picture *picture, cli_worker *worker, const io_source *source);
bool picture_open_coded(cli_picture *picture, cli_worker *worker, const io_source *source, dwt_render render);
bool picture_open_part(cli_picture *picture, cli_worker *worker, const io_source *source, dwt_decode_options options);
bool picture_turn_page(cli_picture *picture, uint32_t page);
void picture_close(cli_picture *picture);

/* Whether a call that read a coded picture succeeded, as worker_ran(). */
bool picture_ran(const cli_picture *picture, dwt_status status);

/* These need only the worker and the source of a coded picture. The first ends the life of the layout's `planes`. */
bool picture_info(const cli_picture *picture, dwt_info *info);
bool picture_boxes(const cli_picture *picture, dwt_metadata *boxed);

/* Adds the metadata of the page, or of the part that is decoded; under --strip, nothing. Calls picture_info(). */
bool picture_metadata(const cli_picture *picture, image_metadata *metadata);

static inline uint32_t picture_pages(const cli_picture *picture)
{
    return picture->is_coded ? 1 : picture->reader.pages;
}

/* Gives `image` all its pixels, however many. Those of DWT_RENDER_COMPONENTS are planes without gaps. */
bool picture_hold(cli_picture *picture);

/* Makes `image` ready for the encoder, with its pixels or with a callback for them, and allows picture_band(). */
bool picture_offer(cli_picture *picture);

/* At least one and at most `count` rows, valid until the next call. Bands come in order, or start again from 0. */
bool picture_band(cli_picture *picture, uint32_t y, uint32_t count, dwt_image *band);

/* Whether the picture is too large to hold. */
bool picture_streams(const cli_picture *picture);

/* Decodes a coded picture into the caller's rows. */
bool picture_decode_to(cli_picture *picture, void *rows);

/* Passes every row to the callback, which must not use the worker's context. */
bool picture_scan(cli_picture *picture, band_callback take, void *user);

#endif
