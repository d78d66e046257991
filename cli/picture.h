/* Whole pictures, from any readable file and to any image format. */
#ifndef DWT_CLI_PICTURE_H
#define DWT_CLI_PICTURE_H

#include "cli/worker.h"

typedef struct cli_picture {
    cli_worker *worker;
    bool is_coded; /* JPEG 2000, through `input`; otherwise an image, through `reader` */
    dwt_input input;
    dwt_decode_options options;
    image_reader reader;
    dwt_image image;
    dwt_plane *planes;
} cli_picture;

bool source_is_coded(const io_source *source);
dwt_input coded_input(const io_source *source);

/*
 * Reads the headers, and describes the picture in `image`. JPEG 2000 will be decoded as the settings say, with this
 * rendering. After a failure there is nothing to close.
 */
bool picture_open(cli_picture *picture, cli_worker *worker, const io_source *source, dwt_render render);
bool picture_turn_page(cli_picture *picture, uint32_t page);

static inline uint32_t picture_pages(const cli_picture *picture)
{
    return picture->is_coded ? 1 : picture->reader.pages;
}

/*
 * Gives `image` its pixels, which lie in the source or in the worker's buffer. Decoded ones are rows without gaps,
 * or for DWT_RENDER_COMPONENTS planes without gaps.
 */
bool picture_load(cli_picture *picture);
void picture_close(cli_picture *picture);

/* The image's pixels are rows without gaps. */
bool picture_save(cli_worker *worker, const dwt_image *image, const image_format *format, io_outputs *outputs,
                  const char *path);

#endif
