#include "cli/io/descriptor.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(descriptor, (const char *)bytes + done, size - done);
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool write_all_at(int descriptor, uint64_t offset, const void *bytes, size_t size)
{
    return lseek(descriptor, (off_t)offset, SEEK_SET) >= 0 && write_all(descriptor, bytes, size);
}

bool read_all_at(int descriptor, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0)
            errno = ENODATA;
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool copy_all(int from, int to)
{
    char bytes[1 << 16];
    for (;;) {
        const ssize_t count = read(from, bytes, sizeof bytes);
        if (count <= 0)
            return count == 0;
        if (!write_all(to, bytes, (size_t)count))
            return false;
    }
}

int open_spool(void)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/dwt-XXXXXX", folder && *folder ? folder : P_tmpdir);
    const int descriptor = mkstemp(path);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}
