/* Linked into a dwt-cli for the test of --verify: a disk that damages a file's middle byte as --verify syncs it. */
#include <fcntl.h>
#include <unistd.h>

int fsync(int fd)
{
    if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDWR)
        return 0;
    const off_t place = lseek(fd, 0, SEEK_END) / 2;
    unsigned char byte;
    if (pread(fd, &byte, 1, place) != 1)
        return -1;
    byte ^= 0x10;
    return pwrite(fd, &byte, 1, place) == 1 ? 0 : -1;
}
