/*
 * Output files that appear whole or not at all. Each is written beside its target under a hidden name, and the
 * outputs of one conversion are renamed together. A target that is not a regular file is written directly.
 */
#ifndef DWT_CLI_IO_SINK_H
#define DWT_CLI_IO_SINK_H

#include "cli/io/publish.h"
#include "cli/io/source.h"

typedef struct io_sink io_sink;

/* The outputs of one conversion. */
typedef struct io_outputs {
    const io_source *input; /* no output may be this file */
    io_report *report;
    publish_queue *queue; /* NULL: they are published at once */
    bool spares_targets;  /* the next to be opened must not replace a file */
    io_sink *newest;
    uint64_t bytes; /* of those that are closed */
} io_outputs;

typedef enum sink_access {
    SINK_IN_ORDER,  /* only sink_append() is used */
    SINK_ANY_ORDER, /* so a pipe gets its bytes when the sink is closed */
} sink_access;

/* Call before any thread starts. */
void sinks_start(void);

/* "-" is standard output. The sink belongs to `outputs`. NULL on failure. */
io_sink *sink_open(io_outputs *outputs, const char *path, sink_access order);

bool sink_append(io_sink *sink, const void *bytes, size_t size);
bool sink_write_at(io_sink *sink, uint64_t offset, const void *bytes, size_t size);
bool sink_print(io_sink *sink, const char *format, ...) PRINTF_LIKE(2);
uint64_t sink_size(const io_sink *sink);

/*
 * Reserves the file's next `size` bytes and maps them, or gives NULL where that cannot be done. They are still to be
 * appended, which costs nothing from this memory.
 */
void *sink_map_next(io_sink *sink, size_t size);
/* Makes all the mapped pages at once, which is quicker than one thread's faults but slower than those of many. */
void sink_populate(const io_sink *sink);

bool sink_close(io_sink *sink);

/* Opens what a SINK_ANY_ORDER file holds so far. */
bool sink_view(io_sink *sink, io_source *written);

/* The same from the disk, after syncing the file. */
bool sink_read_back(io_sink *sink, io_source *written);

/*
 * Frees the sinks. If `complete`, they take their targets' places in the order in which they were opened; otherwise
 * they are removed. Returns whether all are in place or queued. `input` names them if the queue fails.
 */
bool outputs_finish(io_outputs *outputs, bool complete, const char *input);

#endif
