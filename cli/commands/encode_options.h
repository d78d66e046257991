#ifndef DWT_CLI_COMMANDS_ENCODE_OPTIONS_H
#define DWT_CLI_COMMANDS_ENCODE_OPTIONS_H

#include "cli/command.h"

extern const option_group loss_options, coding_options;

#endif
