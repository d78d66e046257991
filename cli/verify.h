/* --verify. Each of these syncs a coded file that is not yet closed, reads it back, and decodes it. */
#ifndef DWT_CLI_VERIFY_H
#define DWT_CLI_VERIFY_H

#include "cli/picture.h"

/*
 * Compares the file with the picture and the metadata that were offered to the encoder. Lossless coding must give
 * every sample back, and a PSNR target must be met. Gives the PSNR.
 */
bool verify_encoded(cli_picture *original, const dwt_metadata *metadata, io_sink *sink, double *psnr);

/* Every sample of every component must be that of the original, which was opened with DWT_RENDER_COMPONENTS. */
bool verify_transcoded(const cli_picture *original, io_sink *sink);

#endif
