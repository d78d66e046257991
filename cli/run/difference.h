/* How far two pictures of one size are apart, found a strip at a time. */
#ifndef DWT_CLI_RUN_DIFFERENCE_H
#define DWT_CLI_RUN_DIFFERENCE_H

#include "cli/run/picture.h"

typedef struct picture_difference {
    uint64_t samples, count; /* all, and those that differ. Floats differ if their bits do. */
    double peak;             /* infinite if a NaN or an infinity differs */
    uint32_t peak_x, peak_y, peak_component;
    double squares;
    double largest; /* finite magnitude, of floats only */
} picture_difference;

bool same_size(const dwt_image *a, const dwt_image *b);
bool same_depth(const dwt_image *a, const dwt_image *b);

/* `offered` has been through picture_offer(), and its samples count without their lowest `dropped_bits`. */
bool measure_difference(picture_difference *found, cli_picture *scanned, cli_picture *offered, uint32_t dropped_bits);

/* The same for pictures that are held, as planes of the same sizes. */
bool measure_plane_difference(picture_difference *found, const cli_picture *a, const cli_picture *b);

/* Over all components, against the range of the image's depth or the largest float; infinite if nothing differs. */
double difference_psnr(const picture_difference *found, const dwt_image *image);

#endif
