#include "cli/io/sink.h"

#include "cli/io/descriptor.h"
#include "cli/io/paths.h"
#include "cli/io/rights.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* A run for one file looks only so far for the remains of others. A folder run looks at everything. */
    ENTRIES_SWEPT = 1024
};

struct io_sink {
    io_outputs *outputs;
    io_sink *older;
    char *target;
    temporary_file *temporary; /* NULL if the target is written directly */
    int descriptor;
    int stream; /* the pipe that `descriptor` is a spool for, or -1 */
    bool in_order;
    uint64_t size;
    uint8_t *mapping; /* from the start of the file */
    size_t mapped_size;
};

void sinks_start(void)
{
    rights_start();
    temporaries_watch_signals();
}

static bool fail_with_errno(const io_sink *sink)
{
    return report_fail(sink->outputs->report, "cannot write %s: %s", sink->target, strerror(errno));
}

/* A symbolic link is written through, also to a file that does not exist yet. `old` is NULL in that case. */
static bool create_temporary(io_sink *sink, const struct stat *old)
{
    const io_outputs *outputs = sink->outputs;
    if (old && outputs->spares_targets)
        return report_fail(outputs->report, "cannot write %s: %s", sink->target, TAKEN_MEANWHILE);
    char *target = old && access(sink->target, W_OK) != 0 ? NULL : path_behind_links(sink->target);
    char *folder = target && !outputs->queue && !sink->older ? path_folder(target) : NULL;
    if (folder)
        temporaries_sweep(folder, ENTRIES_SWEPT);
    free(folder);
    sink->temporary = target ? temporary_create(target, rights_at_first(outputs->input, old), &sink->descriptor) : NULL;
    const bool created = sink->temporary || fail_with_errno(sink);
    if (created) {
        sink->temporary->may_replace = !outputs->spares_targets;
        rights_settle(sink->descriptor, outputs->input, target, old);
    }
    free(target);
    return created;
}

static bool use_stream(io_sink *sink, int descriptor)
{
    sink->descriptor = descriptor;
    if (descriptor < 0)
        return fail_with_errno(sink);
    if (isatty(descriptor))
        return report_fail(sink->outputs->report, "%s is a terminal; send it to a file or a pipe", sink->target);
    if (sink->in_order)
        return true;
    sink->stream = descriptor;
    sink->descriptor = open_spool();
    return sink->descriptor >= 0 ||
           report_fail(sink->outputs->report, "cannot make a temporary file (see TMPDIR): %s", strerror(errno));
}

static bool open_target(io_sink *sink, bool standard)
{
    struct stat old;
    if ((standard ? fstat(STDOUT_FILENO, &old) : stat(sink->target, &old)) != 0)
        return errno == ENOENT ? create_temporary(sink, NULL) : fail_with_errno(sink);
    if (!S_ISSOCK(old.st_mode) && same_file(&old, &sink->outputs->input->identity))
        return report_fail(sink->outputs->report, "the output (%s) is the same file as the input", sink->target);
    if (standard)
        return use_stream(sink, dup(STDOUT_FILENO));
    return S_ISREG(old.st_mode) ? create_temporary(sink, &old)
                                : use_stream(sink, open(sink->target, O_WRONLY | O_NOCTTY));
}

io_sink *sink_open(io_outputs *outputs, const char *path, sink_access order)
{
    const bool standard = strcmp(path, "-") == 0;
    io_sink *sink = malloc(sizeof *sink);
    char *target = strdup(standard ? "standard output" : path);
    if (!sink || !target) {
        free(sink);
        free(target);
        (void)report_no_memory(outputs->report);
        return NULL;
    }
    *sink = (io_sink){.outputs = outputs,
                      .older = outputs->newest,
                      .target = target,
                      .descriptor = -1,
                      .stream = -1,
                      .in_order = order == SINK_IN_ORDER};
    outputs->newest = sink;
    return open_target(sink, standard) ? sink : NULL;
}

bool sink_write_at(io_sink *sink, uint64_t offset, const void *bytes, size_t size)
{
    if (offset + size > sink->size)
        sink->size = offset + size;
    if (sink->mapping && bytes == sink->mapping + offset)
        return true;
    const bool written = sink->in_order && !sink->temporary ? write_all(sink->descriptor, bytes, size)
                                                            : write_all_at(sink->descriptor, offset, bytes, size);
    return written || fail_with_errno(sink);
}

bool sink_append(io_sink *sink, const void *bytes, size_t size)
{
    return sink_write_at(sink, sink->size, bytes, size);
}

bool sink_print(io_sink *sink, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return report_no_memory(sink->outputs->report);
    const bool written = sink_append(sink, text, (size_t)length);
    free(text);
    return written;
}

uint64_t sink_size(const io_sink *sink)
{
    return sink->size;
}

/* Only with its blocks allocated, because a full disk would otherwise be a SIGBUS. */
void *sink_map_next(io_sink *sink, size_t size)
{
    if (!sink->temporary || fallocate(sink->descriptor, 0, (off_t)sink->size, (off_t)size) != 0)
        return NULL;
    void *mapping = mmap(NULL, sink->size + size, PROT_READ | PROT_WRITE, MAP_SHARED, sink->descriptor, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    sink->mapping = mapping;
    sink->mapped_size = sink->size + size;
    return sink->mapping + sink->size;
}

void sink_populate(const io_sink *sink)
{
#ifdef MADV_POPULATE_WRITE
    madvise(sink->mapping, sink->mapped_size, MADV_POPULATE_WRITE); /* if this fails, the pages come one by one */
#else
    (void)sink;
#endif
}

/* Some file systems report a failed write only here. */
static bool close_descriptors(io_sink *sink)
{
    if (sink->mapping)
        munmap(sink->mapping, sink->mapped_size);
    sink->mapping = NULL;
    const bool stream_closed = sink->stream < 0 || close(sink->stream) == 0;
    const bool closed = sink->descriptor < 0 || close(sink->descriptor) == 0;
    sink->descriptor = sink->stream = -1;
    return stream_closed && closed;
}

bool sink_close(io_sink *sink)
{
    sink->outputs->bytes += sink->size;
    if (sink->stream >= 0 && (lseek(sink->descriptor, 0, SEEK_SET) != 0 || !copy_all(sink->descriptor, sink->stream)))
        return fail_with_errno(sink);
    return close_descriptors(sink) || fail_with_errno(sink);
}

bool sink_view(io_sink *sink, io_source *written)
{
    if (lseek(sink->descriptor, 0, SEEK_SET) != 0)
        return fail_with_errno(sink);
    return source_adopt(written, dup(sink->descriptor), sink->outputs->report);
}

bool sink_read_back(io_sink *sink, io_source *written)
{
    if (sink->temporary && !(sink->temporary->is_synced = fsync(sink->descriptor) == 0))
        return fail_with_errno(sink);
    posix_fadvise(sink->descriptor, 0, 0, POSIX_FADV_DONTNEED);
    return sink_view(sink, written);
}

bool outputs_finish(io_outputs *outputs, bool complete, const char *input)
{
    temporary_file *first = NULL;
    while (outputs->newest) {
        io_sink *sink = outputs->newest;
        outputs->newest = sink->older;
        if (sink->temporary) {
            sink->temporary->next = first;
            first = sink->temporary;
        }
        close_descriptors(sink);
        free(sink->target);
        free(sink);
    }
    if (!complete)
        temporaries_remove(first);
    if (!complete || !first)
        return complete;
    return outputs->queue ? publish_later(outputs->queue, first, input, outputs->report)
                          : publish_now(first, outputs->report);
}
