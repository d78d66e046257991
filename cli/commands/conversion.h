/* What the commands that turn files into files share: their operands, and the choice of one file or many. */
#ifndef DWT_CLI_COMMANDS_CONVERSION_H
#define DWT_CLI_COMMANDS_CONVERSION_H

#include "cli/run/convert.h"

exit_status run_conversion(cli_settings *settings, const cli_converter *converter);

#endif
