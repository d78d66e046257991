/* The comments and XML that the command line adds to every output. */
#ifndef DWT_CLI_RUN_ADDITIONS_H
#define DWT_CLI_RUN_ADDITIONS_H

#include "cli/command.h"

/* Checks them, and reads the XML files. Whatever the outcome, close_additions() follows. */
exit_status open_additions(cli_settings *settings);
void close_additions(cli_settings *settings);

static inline bool has_additions(const cli_settings *settings)
{
    return settings->comments.count || settings->xml_paths.count;
}

void add_to_metadata(image_metadata *metadata, const cli_settings *settings);

#endif
