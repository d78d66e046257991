/* --output-dir: many files, shared among worker threads, GPUs and the ranks of a cluster job. */
#ifndef DWT_CLI_RUN_BATCH_H
#define DWT_CLI_RUN_BATCH_H

#include "cli/run/convert.h"

exit_status convert_many(cli_settings *settings, const cli_converter *converter);

#endif
