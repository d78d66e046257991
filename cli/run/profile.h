/* Settling what encode will do, from its profile, its output's format and the options that override both. */
#ifndef DWT_CLI_RUN_PROFILE_H
#define DWT_CLI_RUN_PROFILE_H

#include "cli/run/convert.h"

bool parse_profile(cli_settings *settings, const char *text);
bool parse_coder(cli_settings *settings, const char *text);

/* For outputs that have no extension to say. */
const char *default_coded_format(const cli_settings *settings);

/* Of settled options. The second is 0 without a PSNR target. */
bool is_lossy(const cli_settings *settings);
double least_psnr(const cli_settings *settings);

/* The coder and the container, which is all that transcode needs; and then everything. */
exit_status settle_coder(cli_settings *settings);
exit_status settle_encoding(cli_settings *settings);

/* Adds what depends on the picture. */
dwt_encode_options encoding_for(const cli_settings *settings, const dwt_image *image);

/* The cinema profiles code the top 12 bits of 16. */
dwt_image image_as_coded(dwt_image image, const cli_settings *settings);

/* For the rules of dicom and archive that the library does not know. */
bool check_profile_takes(const cli_settings *settings, const dwt_image *image, io_report *report);

#endif
