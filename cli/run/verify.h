/* --verify. Each of these reads a coded file back and decodes it. */
#ifndef DWT_CLI_RUN_VERIFY_H
#define DWT_CLI_RUN_VERIFY_H

#include "cli/run/picture.h"

/* A file that is not yet closed, which is synced first; or else one that an earlier run left. */
typedef struct verify_target {
    io_sink *sink;
    const char *path;
} verify_target;

/*
 * Compares the file with the picture and the metadata that were offered to the encoder. Lossless coding must give
 * every sample back, and a PSNR target must be met. Gives the PSNR.
 */
bool verify_encoded(cli_picture *original, const dwt_metadata *metadata, verify_target target, double *psnr);

/*
 * Every sample of every component must be that of the original, which was opened with DWT_RENDER_COMPONENTS.
 * `replacement` is as in dwt_transcode_options.
 */
bool verify_transcoded(const cli_picture *original, const dwt_metadata *replacement, verify_target target);

#endif
