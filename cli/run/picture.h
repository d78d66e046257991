/*
 * The pixels of any readable file. A small picture is held whole, in the source's mapping or in one of the worker's
 * buffers. A large one streams: its rows pass in strips, and memory does not grow with its height.
 */
#ifndef DWT_CLI_RUN_PICTURE_H
#define DWT_CLI_RUN_PICTURE_H

#include "cli/run/worker.h"

typedef struct cli_picture {
    cli_worker *worker;
    buffer_role role;
    const io_source *source;
    const char *path; /* beside which other files may say more of it; or NULL */
    bool is_coded;    /* JPEG 2000, decoded with `options`; otherwise an image, through `reader` */
    bool keeps_indices;
    uint32_t stated_bits; /* of a coded picture that is an input, as in read_options */
    bool may_decimate;    /* it has a palette, a no-data value or deep samples; see dwt_decode_options.reduce */
    uint32_t page;
    dwt_decode_options options;
    dwt_pages *pages;
    bool borrows_pages;
    image_reader reader;
    io_source mask; /* NAME.msk, if it has bytes */
    dwt_image image;
    bool held;
    dwt_plane *planes;
    dwt_palette palette;
    void *strip;
} cli_picture;

/* Takes the rows of a picture from row `y` on. Decoded ones are interleaved and without gaps. */
typedef bool (*strip_callback)(void *user, uint32_t y, const dwt_image *strip);

bool source_is_coded(const io_source *source);

/* The coded bytes of the page, as the library takes them. Needs only the picture's worker and source. */
dwt_input picture_input(const cli_picture *picture);

/* What to open. */
typedef struct picture_request {
    const io_source *source;
    const char *path;
    uint32_t page;
    bool keeps_indices; /* of a palette, in place of their colours */
    /* If not NULL, the file must be JPEG 2000, and is decoded so. Otherwise it may be any, and gives its picture. */
    const dwt_decode_options *options;
    const cli_picture *twin; /* an open picture of the same coded file, which outlasts this one; or NULL */
} picture_request;

/* Reads the headers, and describes the page in `image`. After a failure there is nothing to close. It must not move. */
bool picture_open(cli_picture *picture, cli_worker *worker, picture_request request);
bool picture_turn_page(cli_picture *picture, uint32_t page);
/* Describes a coded picture again, after its options have changed. */
bool picture_describe(cli_picture *picture);
void picture_close(cli_picture *picture);

/* Fails if the settings name no page, and the file has more pictures than `can_take`, or some that cannot be read. */
bool picture_check_pages(const cli_picture *picture, uint32_t can_take);

/* Whether a call that read a coded picture succeeded, as worker_ran(). */
bool picture_ran(const cli_picture *picture, dwt_status status);

/* These need only the worker and the source of a coded picture. */
bool picture_info(const cli_picture *picture, dwt_info *info);
bool picture_boxes(const cli_picture *picture, dwt_metadata *boxed);

/* Whether every component has the 5/3 wavelet. */
bool is_reversible(const dwt_info *info);

static inline uint32_t picture_pages(const cli_picture *picture)
{
    return picture->is_coded ? dwt_pages_count(picture->pages) : picture->reader.pages;
}

/* Gives `image` all its pixels, however many. Those of DWT_RENDER_COMPONENTS are planes without gaps. */
bool picture_hold(cli_picture *picture);

/* Makes `image` ready for the encoder, with its pixels or with a callback for them, and allows picture_strip(). */
bool picture_offer(cli_picture *picture);

/* At least one and at most `count` rows, valid until the next call. Strips come in order, or start again from 0. */
bool picture_strip(cli_picture *picture, uint32_t y, uint32_t count, dwt_image *strip);

/* Whether the picture is too large to hold. */
bool picture_streams(const cli_picture *picture);

/* Decodes a coded picture into the caller's rows. */
bool picture_decode_to(cli_picture *picture, void *rows);

/* Passes every row to the callback, which must not use the worker's context. */
bool picture_scan(cli_picture *picture, strip_callback take, void *user);

#endif
