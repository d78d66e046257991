#include "cli/io/temporary.h"

#include "cli/io/descriptor.h"
#include "cli/io/paths.h"
#include "cli/io/report.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

enum {
    /* Whether another machine's process lives cannot be asked, so its file must have lain untouched this long. */
    ABANDONED_SECONDS = 24 * 60 * 60
};

static const char prefix[] = ".dwt-", suffix[] = ".part";

/* Temporary files come and go under the read lock; a fatal signal takes the write lock, and so sees them all. */
static pthread_rwlock_t alive = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t unfinished_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, temporary_file) unfinished;

static pthread_t watcher;

/* A name is the prefix, the place where process numbers mean what they do here, the process, and a serial number. */
static unsigned long place;
static atomic_ulong serial;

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
    for (const temporary_file *file = LIST_FIRST(&unfinished); file; file = LIST_NEXT(file, link))
        unlink(file->path);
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

void temporaries_watch_signals(void)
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

/*
 * Containers may share a host's name, but each numbers its processes afresh. The clock tells apart any that are left.
 */
static void find_place(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    struct stat numbering = {0};
    struct timespec now;
    gethostname(host, HOST_NAME_MAX);
    stat("/proc/self/ns/pid", &numbering);
    place = crc32_z(numbering.st_ino, (const unsigned char *)host, strlen(host));
    clock_gettime(CLOCK_REALTIME, &now);
    serial = (unsigned long)now.tv_sec * 1000000000 + (unsigned long)now.tv_nsec;
}

static unsigned long own_place(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_place);
    return place;
}

static void free_file(temporary_file *file)
{
    free(file->path);
    free(file->target);
    free(file);
}

temporary_file *temporary_create(const char *target, mode_t mode, int *descriptor)
{
    const unsigned long here = own_place();
    temporary_file *file = calloc(1, sizeof *file);
    if (!file)
        return NULL;
    file->target = strdup(target);
    if (asprintf(&file->path, "%.*s%s%lx-%x-%lx%s", (int)(path_name(target) - target), target, prefix, here,
                 (unsigned)getpid(), serial++, suffix) < 0)
        file->path = NULL;
    pthread_rwlock_rdlock(&alive);
    *descriptor = file->path && file->target ? open(file->path, O_RDWR | O_CREAT | O_EXCL, mode) : -1;
    const int error = errno;
    if (*descriptor >= 0) {
        pthread_mutex_lock(&unfinished_lock);
        LIST_INSERT_HEAD(&unfinished, file, link);
        pthread_mutex_unlock(&unfinished_lock);
    } else {
        free_file(file);
        file = NULL;
    }
    pthread_rwlock_unlock(&alive);
    errno = error;
    return file;
}

/* NFS has no rename that spares the target, and some other file systems have no links either. */
static bool take_name(const temporary_file *file)
{
    if (file->may_replace)
        return rename(file->path, file->target) == 0;
    if (renameat2(AT_FDCWD, file->path, AT_FDCWD, file->target, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL && errno != ENOSYS)
        return false;
    if (link(file->path, file->target) == 0)
        return unlink(file->path) == 0;
    const bool exists = errno == EEXIST || access(file->target, F_OK) == 0;
    errno = EEXIST;
    return !exists && rename(file->path, file->target) == 0;
}

static bool settle(temporary_file *first, bool keep, char **message)
{
    pthread_rwlock_rdlock(&alive);
    for (temporary_file *file = first, *next; file; file = next) {
        next = file->next;
        if (keep && !take_name(file)) {
            keep = false;
            const char *reason = errno == EEXIST ? TAKEN_MEANWHILE : strerror(errno);
            if (asprintf(message, "cannot write %s: %s", file->target, reason) < 0)
                *message = NULL;
        }
        if (!keep)
            unlink(file->path);
        pthread_mutex_lock(&unfinished_lock);
        LIST_REMOVE(file, link);
        pthread_mutex_unlock(&unfinished_lock);
        free_file(file);
    }
    pthread_rwlock_unlock(&alive);
    return keep;
}

bool temporaries_rename(temporary_file *first, char **message)
{
    *message = NULL;
    return settle(first, true, message);
}

void temporaries_remove(temporary_file *first)
{
    settle(first, false, NULL);
}

/* A killed process keeps its number until it is waited for, which can take long if its parent was killed with it. */
static bool has_ended(pid_t process)
{
    if (kill(process, 0) != 0)
        return errno == ESRCH;
    char path[32], status[64] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", (int)process);
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return false;
    const char *name_end = read(descriptor, status, sizeof status - 1) > 0 ? strrchr(status, ')') : NULL;
    close(descriptor);
    return name_end && strncmp(name_end, ") Z", 3) == 0;
}

/* A mistake here costs the live writer its output and an error, and nothing else. */
static bool is_abandoned(DIR *folder, const char *name)
{
    if (strncmp(name, prefix, strlen(prefix)) != 0 || strcmp(name + strlen(name) - strlen(suffix), suffix) != 0)
        return false;
    char *rest;
    if (strtoul(name + strlen(prefix), &rest, 16) == own_place() && *rest == '-') {
        const pid_t writer = (pid_t)strtoul(rest + 1, NULL, 16);
        return writer > 0 && has_ended(writer);
    }
    struct stat status;
    return fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           time(NULL) - status.st_mtime > ABANDONED_SECONDS;
}

void temporaries_sweep(const char *folder, size_t most_entries)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; most_entries-- > 0 && (entry = readdir(entries));)
        if (is_abandoned(entries, entry->d_name))
            unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
}
