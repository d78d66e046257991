/* What a folder run does about an output that is already there. */
#ifndef DWT_CLI_RUN_EXISTING_H
#define DWT_CLI_RUN_EXISTING_H

#include "cli/run/task.h"

typedef enum output_state {
    OUTPUT_TO_MAKE,
    OUTPUT_TO_SKIP,
    OUTPUT_TO_VERIFY,
    OUTPUT_IN_THE_WAY, /* the report says why */
} output_state;

/* What the output is going to be. */
typedef struct output_plan {
    const dwt_image *image;
    const image_format *format; /* NULL for JPEG 2000 */
    bool is_lossless;           /* of JPEG 2000 */
} output_plan;

/* Also lets the next sink that is opened replace a file, or not. */
output_state check_output(cli_worker *worker, cli_task *task, const char *path, output_plan plan);

/* Writes the files that should lie beside an output that has no place for what came from beside the input. */
bool write_sidecars(cli_worker *worker, cli_task *task, const char *path, image_metadata *metadata, uint32_t bands);

#endif
