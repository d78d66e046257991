#ifndef DWT_CLI_VERIFY_H
#define DWT_CLI_VERIFY_H

#include "cli/picture.h"

/*
 * Syncs a coded file that is not yet closed, decodes it, and compares it with the picture that was offered to the
 * encoder. Lossless coding must give every sample back, and a PSNR target must be met. Gives the PSNR.
 */
bool verify_output(cli_picture *original, io_sink *sink, double *psnr);

#endif
