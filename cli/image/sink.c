/*
 * A temporary file's name follows from its target's, and its writer holds a lock on it. So whoever next writes that
 * target can tell the remains of a killed process from the work of a live one, on network file systems too.
 */
#include "cli/image/sink.h"

#include "cli/image/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

struct io_sink {
    io_outputs *outputs;
    io_sink *older;
    LIST_ENTRY(io_sink) link;
    char *target;
    char *temporary; /* NULL unless a file of ours has this name */
    int descriptor;
    int stream; /* the pipe that `descriptor` is a spool for, or -1 */
    bool in_order, durable;
    uint64_t size;
    uint8_t *mapping; /* from the start of the file */
    size_t mapped_size;
};

/* Temporary files come and go under the read lock; a fatal signal takes the write lock, and so sees them all. */
static pthread_rwlock_t alive = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t unfinished_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, io_sink) unfinished;

static pthread_t watcher;

/* These go to the thread that caused them: a write to a closed pipe, or a fault in a mapped file. */
static const int thread_signals[] = {SIGPIPE, SIGBUS};

static void hand_to_watcher(int number)
{
    pthread_kill(watcher, number);
    for (;;)
        pause();
}

static void *await_signal(void *signals)
{
    static const char fault[] = "dwt-cli: stopped, because a file was cut short while in use, or its disk failed\n";
    int number;
    sigwait(signals, &number);
    pthread_rwlock_wrlock(&alive);
    for (const io_sink *sink = LIST_FIRST(&unfinished); sink; sink = LIST_NEXT(sink, link))
        unlink(sink->temporary);
    if (number == SIGBUS) {
        write_all(STDERR_FILENO, fault, strlen(fault));
        _exit(EXIT_FAILURE);
    }
    signal(number, SIG_DFL);
    sigemptyset(signals);
    sigaddset(signals, number);
    pthread_sigmask(SIG_UNBLOCK, signals, NULL);
    raise(number);
    return NULL;
}

void sinks_watch_signals(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2, SIGPIPE, SIGBUS};
    static sigset_t watched;
    sigemptyset(&watched);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&watched, fatal[i]);
    }
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails instead */
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    if (pthread_create(&watcher, NULL, await_signal, &watched) != 0) {
        pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
        return;
    }
    pthread_detach(watcher);
    sigset_t handed;
    sigemptyset(&handed);
    for (size_t i = 0; i < COUNT_OF(thread_signals); i++)
        if (sigismember(&watched, thread_signals[i])) {
            signal(thread_signals[i], hand_to_watcher);
            sigaddset(&handed, thread_signals[i]);
        }
    pthread_sigmask(SIG_UNBLOCK, &handed, NULL);
}

static bool fail_with_errno(const io_sink *sink)
{
    return report_fail(sink->outputs->report, "cannot write %s: %s", sink->target, strerror(errno));
}

/* Hashed (FNV-1a), because the target's name may already be as long as a name can be. */
static char *temporary_path(const char *target)
{
    const char *slash = strrchr(target, '/');
    const char *name = slash ? slash + 1 : target;
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *at = name; *at; at++)
        hash = (hash ^ (uint8_t)*at) * 0x100000001b3;
    char *path;
    return asprintf(&path, "%.*s.dwt-%016" PRIx64 ".part", (int)(name - target), target, hash) < 0 ? NULL : path;
}

static void remove_if_stale(const char *temporary)
{
    const int descriptor = open(temporary, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        unlink(temporary);
    close(descriptor);
}

void sink_remove_stale(const char *path)
{
    char *temporary = temporary_path(path);
    if (temporary)
        remove_if_stale(temporary);
    free(temporary);
}

static bool create_temporary(io_sink *sink)
{
    char *temporary = temporary_path(sink->target);
    if (!temporary)
        return report_no_memory(sink->outputs->report);
    remove_if_stale(temporary);
    pthread_rwlock_rdlock(&alive);
    sink->descriptor = open(temporary, O_RDWR | O_CREAT | O_EXCL, 0666);
    if (sink->descriptor >= 0) {
        flock(sink->descriptor, LOCK_EX | LOCK_NB);
        sink->temporary = temporary;
        pthread_mutex_lock(&unfinished_lock);
        LIST_INSERT_HEAD(&unfinished, sink, link);
        pthread_mutex_unlock(&unfinished_lock);
    } else {
        report_record(sink->outputs->report, "cannot write %s: %s", sink->target,
                      errno == EEXIST ? "another process is writing it" : strerror(errno));
        free(temporary);
    }
    pthread_rwlock_unlock(&alive);
    return sink->descriptor >= 0;
}

/* A symbolic link is written through, and the old file's permissions carry over. */
static bool replace_file(io_sink *sink, const struct stat *old)
{
    if (access(sink->target, W_OK) != 0)
        return fail_with_errno(sink);
    struct stat name;
    if (lstat(sink->target, &name) == 0 && S_ISLNK(name.st_mode)) {
        char *resolved = realpath(sink->target, NULL);
        if (!resolved)
            return fail_with_errno(sink);
        free(sink->target);
        sink->target = resolved;
    }
    if (!create_temporary(sink))
        return false;
    fchmod(sink->descriptor, old->st_mode & 0777); /* some file systems have no modes */
    return true;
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
        return errno == ENOENT ? create_temporary(sink) : fail_with_errno(sink);
    if (!S_ISSOCK(old.st_mode) && same_file(&old, &sink->outputs->input->identity))
        return report_fail(sink->outputs->report, "the output (%s) is the same file as the input", sink->target);
    if (standard)
        return use_stream(sink, dup(STDOUT_FILENO));
    return S_ISREG(old.st_mode) ? replace_file(sink, &old) : use_stream(sink, open(sink->target, O_WRONLY | O_NOCTTY));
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
    sink->durable = sink->temporary;
    if (sink->durable && fsync(sink->descriptor) != 0)
        return fail_with_errno(sink);
    posix_fadvise(sink->descriptor, 0, 0, POSIX_FADV_DONTNEED);
    return sink_view(sink, written);
}

/* Not every file system can sync a folder, and the file is in place by now, so a failure changes nothing. */
static void sync_folder(char *path)
{
    const int folder = open(dirname(path), O_RDONLY | O_DIRECTORY);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

static bool settle_temporary(io_sink *sink, bool keep)
{
    const bool kept = keep && (rename(sink->temporary, sink->target) == 0 || fail_with_errno(sink));
    if (!kept)
        unlink(sink->temporary);
    pthread_mutex_lock(&unfinished_lock);
    LIST_REMOVE(sink, link);
    pthread_mutex_unlock(&unfinished_lock);
    if (kept && sink->durable)
        sync_folder(sink->temporary);
    return kept;
}

bool outputs_finish(io_outputs *outputs, bool complete)
{
    pthread_rwlock_rdlock(&alive);
    while (outputs->newest) {
        io_sink *sink = outputs->newest;
        outputs->newest = sink->older;
        if (sink->temporary)
            complete = settle_temporary(sink, complete);
        close_descriptors(sink);
        free(sink->temporary);
        free(sink->target);
        free(sink);
    }
    pthread_rwlock_unlock(&alive);
    return complete;
}
