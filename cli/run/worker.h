/* One thread's means to work on file after file: a context, and buffers for pixels that are kept between files. */
#ifndef DWT_CLI_RUN_WORKER_H
#define DWT_CLI_RUN_WORKER_H

#include "cli/command.h"

#include <pthread.h>

/* Keeps the workers of a batch from holding too many large pictures at once. One picture always gets through. */
typedef struct memory_gate {
    pthread_mutex_t lock;
    pthread_cond_t released;
    uint64_t capacity, used;
    uint32_t workers;
} memory_gate;

typedef enum buffer_role {
    BUFFER_MAIN,
    BUFFER_CHECK, /* for a second picture, to compare with the first */
    BUFFER_ROLES,
} buffer_role;

typedef struct pixel_buffer {
    void *bytes;
    size_t capacity;
    bool pinned;
} pixel_buffer;

typedef struct cli_worker {
    const cli_settings *settings;
    memory_gate *gate; /* NULL outside a batch */
    dwt_context *context;
    uint32_t gpu;
    uint32_t threads; /* of the context; 0 for all that the process may use */

    const char *input; /* of the file in hand, as messages name it */
    io_report report;
    bool muted; /* warnings are dropped */
    bool warned;
    uint64_t reserved;
    double read_seconds, write_seconds;
    double stage_seconds[DWT_STAGE_DOWNLOAD + 1];

    pixel_buffer buffers[BUFFER_ROLES];
} cli_worker;

/* On failure the reason is in the report. The worker must not move, and is destroyed either way. */
bool worker_create(cli_worker *worker, const cli_settings *settings, const dwt_context_options *options,
                   memory_gate *gate);
/* For reading headers and asking about devices. */
bool worker_create_light(cli_worker *worker, const cli_settings *settings);
void worker_destroy(cli_worker *worker);

void worker_begin_file(cli_worker *worker, const char *path);
/* Prints the failure, if it was one, and returns `succeeded`. */
bool worker_end_file(cli_worker *worker, bool succeeded);

/* Whether a call on the context succeeded. If not, its reason goes to the report. */
bool worker_check(cli_worker *worker, dwt_status status);

/* The same for an encode, decode or transform, whose stages' times are added to the file's. */
bool worker_ran(cli_worker *worker, dwt_status status);

/* --max-memory, or all there is. */
uint64_t memory_limit(const cli_settings *settings);

/* The library's limits, applied before the pixels are given `bytes` of memory. */
bool worker_within_limits(cli_worker *worker, dwt_extent size, uint64_t bytes);

/* Waits until the batch has room for work on a picture of this many bytes. */
void worker_reserve(cli_worker *worker, uint64_t bytes);

/* One of the worker's buffers, at least this large; its contents are lost. NULL on failure. */
void *worker_buffer(cli_worker *worker, buffer_role role, uint64_t size);

/* Whether pixels are worth copying to the buffer, which is pinned, rather than used where they are. */
bool worker_wants_pinned(const cli_worker *worker);

void worker_progress(const cli_worker *worker, const char *activity, double fraction);

/* Where the last call ran: "cpu" or "cuda:N". */
typedef struct device_name {
    char text[16];
} device_name;
device_name worker_device(const cli_worker *worker);

/* Under --verbose, prints where the last call ran and how long each stage took. */
void worker_tell_stages(const cli_worker *worker);

#endif
