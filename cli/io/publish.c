#include "cli/io/publish.h"

#include "cli/io/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum {
    BATCH_SECONDS = 1,
    BATCH_CONVERSIONS = 1024,
    /* Syncing a file system also waits for all that other programs have written, so a few files are synced singly. */
    LEAST_FILES_TOGETHER = 8,
};

/* The outputs of one conversion. */
typedef struct pending {
    temporary_file *first;
    const char *input;
    char *folder;
    struct pending *next;
} pending;

struct publish_queue {
    publish_failure on_failure;
    void *user;
    pthread_t thread;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    pending *oldest, **end;
    size_t count;
    bool finishing;
};

/* Syncs whole file systems, each once for a run of files on it. */
typedef struct syncer {
    bool together;
    char *folder; /* the last one that was looked at */
    dev_t device;
    bool knows_device, device_is_synced;
} syncer;

static bool sync_path(const char *path)
{
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return false;
    const bool synced = fsync(descriptor) == 0 || errno == EINVAL; /* a file system that has nothing to sync */
    close(descriptor);
    return synced;
}

/* FUSE does not pass syncfs() on, and a failure of it may be another program's, so then files are synced singly. */
static bool sync_file_system(syncer *self, const char *folder)
{
    if (!self->together || (self->folder && strcmp(self->folder, folder) == 0))
        return self->device_is_synced;
    free(self->folder);
    self->folder = strdup(folder);
    struct stat status;
    struct statfs system;
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY);
    const bool found = descriptor >= 0 && fstat(descriptor, &status) == 0;
    if (!found || !self->knows_device || status.st_dev != self->device)
        self->device_is_synced =
            found && fstatfs(descriptor, &system) == 0 && system.f_type != FUSE_SUPER_MAGIC && syncfs(descriptor) == 0;
    self->knows_device = found;
    self->device = found ? status.st_dev : 0;
    if (descriptor >= 0)
        close(descriptor);
    return self->device_is_synced;
}

static bool sync_bytes(syncer *self, const temporary_file *first, io_report *report)
{
    for (const temporary_file *file = first; file; file = file->next) {
        char *folder = path_folder(file->path);
        const bool synced = file->is_synced || (folder && sync_file_system(self, folder)) || sync_path(file->path);
        free(folder);
        if (!synced)
            return report_fail(report, "cannot write %s: %s", file->target, strerror(errno));
    }
    return true;
}

static bool rename_chain(temporary_file *first, io_report *report)
{
    char *message;
    const bool renamed =
        temporaries_rename(first, &message) || report_fail(report, "%s", message ? message : "out of memory");
    free(message);
    return renamed;
}

/* Returns whether all went well. The report, which names the first failure, is then empty. */
static bool publish_batch(pending *batch, const publish_queue *queue, io_report *report)
{
    size_t files = 0;
    for (const pending *each = batch; each; each = each->next)
        for (const temporary_file *file = each->first; file; file = file->next)
            files++;
    syncer bytes = {.together = files >= LEAST_FILES_TOGETHER}, names = bytes;
    bool all_published = true;
    for (pending *each = batch; each; each = each->next) {
        const bool synced = sync_bytes(&bytes, each->first, report);
        if (!synced)
            temporaries_remove(each->first);
        if (synced && rename_chain(each->first, report))
            continue;
        all_published = false;
        if (queue) {
            queue->on_failure(queue->user, each->input, report->error);
            report->error[0] = '\0';
        }
    }
    /* Not every file system can sync a folder, and the files are in place by now, so a failure changes nothing. */
    for (const pending *each = batch; each; each = each->next) {
        const bool is_last_there = !each->next || strcmp(each->folder, each->next->folder) != 0;
        if (is_last_there && !sync_file_system(&names, each->folder))
            sync_path(each->folder);
    }
    free(bytes.folder);
    free(names.folder);
    return all_published;
}

static pending *make_pending(temporary_file *first, const char *input, io_report *report)
{
    pending *outputs = malloc(sizeof *outputs);
    char *folder = path_folder(first->target);
    if (outputs && folder) {
        *outputs = (pending){first, input, folder, NULL};
        return outputs;
    }
    free(outputs);
    free(folder);
    temporaries_remove(first);
    (void)report_no_memory(report);
    return NULL;
}

static void free_batch(pending *batch)
{
    for (pending *next; batch; batch = next) {
        next = batch->next;
        free(batch->folder);
        free(batch);
    }
}

bool publish_now(temporary_file *first, io_report *report)
{
    pending *outputs = make_pending(first, NULL, report);
    const bool published = outputs && publish_batch(outputs, NULL, report);
    free_batch(outputs);
    return published;
}

static void *run_queue(void *argument)
{
    publish_queue *queue = argument;
    io_report report = {0};
    for (bool last = false; !last;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += BATCH_SECONDS;
        pthread_mutex_lock(&queue->lock);
        for (int timed_out = 0; !timed_out && !queue->finishing && queue->count < BATCH_CONVERSIONS;)
            timed_out = pthread_cond_timedwait(&queue->changed, &queue->lock, &deadline);
        pending *batch = queue->oldest;
        queue->oldest = NULL;
        queue->end = &queue->oldest;
        queue->count = 0;
        last = queue->finishing;
        pthread_mutex_unlock(&queue->lock);
        publish_batch(batch, queue, &report);
        free_batch(batch);
    }
    return NULL;
}

publish_queue *publish_queue_start(publish_failure on_failure, void *user)
{
    publish_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return NULL;
    *queue = (publish_queue){.on_failure = on_failure,
                             .user = user,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER,
                             .end = &queue->oldest};
    if (pthread_create(&queue->thread, NULL, run_queue, queue) == 0)
        return queue;
    free(queue);
    return NULL;
}

bool publish_later(publish_queue *queue, temporary_file *first, const char *input, io_report *report)
{
    pending *outputs = make_pending(first, input, report);
    if (!outputs)
        return false;
    pthread_mutex_lock(&queue->lock);
    *queue->end = outputs;
    queue->end = &outputs->next;
    if (++queue->count == BATCH_CONVERSIONS)
        pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return true;
}

void publish_queue_finish(publish_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->finishing = true;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->thread, NULL);
    free(queue);
}
