/* How far two pictures of one size are apart, found a strip at a time. */
#ifndef DWT_CLI_RUN_DIFFERENCE_H
#define DWT_CLI_RUN_DIFFERENCE_H

#include "cli/run/picture.h"

typedef struct picture_difference {
    uint64_t count; /* of the samples that differ */
    uint32_t peak, peak_x, peak_y, peak_component;
    double squares;
} picture_difference;

bool same_size(const dwt_image *a, const dwt_image *b);
bool same_depth(const dwt_image *a, const dwt_image *b);

/* `offered` has been through picture_offer(). */
bool measure_difference(picture_difference *found, cli_picture *scanned, cli_picture *offered);

/* Over all components, against the range of the image's depth; infinite if nothing differs. */
double difference_psnr(const picture_difference *found, const dwt_image *image);

#endif
