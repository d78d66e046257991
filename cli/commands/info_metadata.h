#ifndef DWT_CLI_COMMANDS_INFO_METADATA_H
#define DWT_CLI_COMMANDS_INFO_METADATA_H

#include "cli/metadata/metadata.h"
#include "cli/support/record.h"

/* Only what the file has gets a key. */
void record_metadata(cli_record *record, const image_metadata *metadata);

#endif
