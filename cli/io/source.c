#include "cli/io/source.h"

#include "cli/io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool replace_with_spool(io_source *source, io_report *report)
{
    const int stream = source->descriptor;
    source->descriptor = open_spool();
    const bool copied = source->descriptor >= 0 && copy_all(stream, source->descriptor);
    if (!copied)
        report_record(report, "cannot copy it to a temporary file (see TMPDIR): %s", strerror(errno));
    close(stream);
    return copied;
}

static bool map_source(io_source *source, io_report *report)
{
    if (source->descriptor < 0 || fstat(source->descriptor, &source->identity) != 0)
        return report_fail(report, "cannot open: %s", strerror(errno));
    if (S_ISDIR(source->identity.st_mode))
        return report_fail(report, "is a folder, which only encode, decode and transcode take, with --output-dir");
    if (isatty(source->descriptor))
        return report_fail(report, "is a terminal, not a file or a pipe");
    const bool whole_file = S_ISREG(source->identity.st_mode) && lseek(source->descriptor, 0, SEEK_CUR) == 0;
    if (!whole_file && !replace_with_spool(source, report))
        return false;

    const off_t size = lseek(source->descriptor, 0, SEEK_END);
    if (size <= 0)
        return report_fail(report, "the file is empty");
    const void *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, source->descriptor, 0);
    if (bytes == MAP_FAILED)
        return report_fail(report, "cannot map its %lld bytes: %s", (long long)size, strerror(errno));
    source->bytes = bytes;
    source->size = (size_t)size;
    return true;
}

bool source_open(io_source *source, const char *path, io_report *report)
{
    return source_adopt(source, strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NOCTTY), report);
}

bool source_adopt(io_source *source, int descriptor, io_report *report)
{
    *source = (io_source){.descriptor = descriptor};
    if (map_source(source, report))
        return true;
    if (source->descriptor >= 0)
        close(source->descriptor);
    return false;
}

void source_close(io_source *source)
{
    munmap((void *)source->bytes, source->size);
    close(source->descriptor);
}

io_source source_part(const io_source *source, uint64_t start, uint64_t end)
{
    return (io_source){source->descriptor, source->bytes + start, end - start, source->origin + start,
                       source->identity};
}

bool source_check_unchanged(const io_source *source, io_report *report)
{
    const struct stat *then = &source->identity;
    struct stat now;
    if (fstat(source->descriptor, &now) != 0)
        return report_fail(report, "cannot read: %s", strerror(errno));
    const bool is_spool = !same_file(&now, then);
    return is_spool ||
           (now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
            now.st_mtim.tv_nsec == then->st_mtim.tv_nsec) ||
           report_fail(report, "the file changed while it was read");
}

void source_forget_pages(const io_source *source)
{
    madvise((void *)(source->bytes - source->origin), source->origin + source->size, MADV_DONTNEED);
}

bool source_read(const io_source *source, uint64_t offset, void *bytes, size_t size, io_report *report)
{
    return read_all_at(source->descriptor, source->origin + offset, bytes, size) ||
           report_fail(report, "cannot read: %s", strerror(errno));
}

bool source_starts_with(const io_source *source, const char *magic, size_t size)
{
    return source->size >= size && memcmp(source->bytes, magic, size) == 0;
}
