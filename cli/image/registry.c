/* The list of formats. */
#include "cli/image/image.h"

#include <strings.h>

/* In the order in which they are suggested. */
static const struct {
    const char *extension;
    const image_format *format;
} formats[] = {
    {"png", &format_png}, {"tif", &format_tiff}, {"tiff", &format_tiff}, {"pbm", &format_pbm},
    {"pgm", &format_pgm}, {"ppm", &format_ppm},  {"pnm", &format_pnm},   {"pam", &format_pam},
    {"pgx", &format_pgx}, {"pfm", &format_pfm},  {"npy", &format_npy},   {"raw", &format_raw},
};

const image_format *image_format_of(const io_source *source)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].format->recognise && formats[i].format->recognise(source))
            return formats[i].format;
    return NULL;
}

const image_format *image_format_named(const char *extension)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return formats[i].format;
    return NULL;
}

const char *format_obstacle(const image_format *format, const dwt_image *image)
{
    return format->cannot_hold ? format->cannot_hold(image) : NULL;
}

const char *extension_that_holds(const dwt_image *image)
{
    size_t first = 0;
    while (format_obstacle(formats[first].format, image)) /* raw holds anything */
        first++;
    return formats[first].extension;
}
