/* From the operands of a folder run to its list of files. */
#ifndef DWT_CLI_RUN_FILE_LIST_H
#define DWT_CLI_RUN_FILE_LIST_H

#include "cli/run/batch_file.h"
#include "cli/run/convert.h"

/*
 * Lists what this shard has to do, in the order of the outputs. Files that cannot be done are reported and
 * counted. False only if the list is incomplete.
 */
bool file_list_gather(file_list *list, const cli_settings *settings, const cli_converter *converter);
void file_list_free(file_list *list);

#endif
