/*
 * Giving complete outputs their names so that a power cut leaves none partial: the bytes are synced, the files are
 * renamed, and the names are synced. A folder run does that for many files at once, on a thread of its own.
 */
#ifndef DWT_CLI_IO_PUBLISH_H
#define DWT_CLI_IO_PUBLISH_H

#include "cli/io/report.h"
#include "cli/io/temporary.h"

typedef struct publish_queue publish_queue;

/* Runs on the queue's thread. `input` is what was given with the files. */
typedef void (*publish_failure)(void *user, const char *input, const char *message);

/* Takes over a chain of closed files. */
bool publish_now(temporary_file *first, io_report *report);

/* NULL if memory or threads have run out. */
publish_queue *publish_queue_start(publish_failure on_failure, void *user);

/* The same as publish_now(), within about a second. `input` must last until the queue is finished. */
bool publish_later(publish_queue *queue, temporary_file *first, const char *input, io_report *report);

/* Publishes what is left, and frees the queue. */
void publish_queue_finish(publish_queue *queue);

#endif
