/* Which part of a cluster job this process is, and which GPUs it takes. */
#ifndef DWT_CLI_RUN_PLACEMENT_H
#define DWT_CLI_RUN_PLACEMENT_H

#include "cli/run/worker.h"

/* Settles --shard auto from the launcher's environment. */
exit_status find_rank(cli_settings *settings);

/* Settles the GPUs that this process will use; the list then has at least one. `probe` is any worker. */
bool choose_gpus(cli_settings *settings, cli_worker *probe);

#endif
