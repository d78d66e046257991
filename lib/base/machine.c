#include "lib/base/machine.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "kernels/common/portable.h"
#include "lib/base/cgroup.h"

double dwt_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static dwt_cgroup_limits cgroup_limits;

static void read_cgroup_limits(void)
{
    cgroup_limits = dwt_read_cgroup_limits("");
}

static dwt_cgroup_limits cgroup(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_cgroup_limits);
    return cgroup_limits;
}

unsigned dwt_usable_cores(void)
{
    cpu_set_t allowed;
    const long cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 1 ? (unsigned)DWT_MIN((uint64_t)cores, cgroup().cores) : 1;
}

uint64_t dwt_usable_memory(void)
{
    const uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return DWT_MIN(physical, cgroup().memory);
}

void *dwt_heap_allocate(size_t size)
{
    const size_t huge_page = 2 << 20;
    void *memory;
    if (posix_memalign(&memory, size >= huge_page ? huge_page : DWT_HEAP_ALIGNMENT, size ? size : 1) != 0)
        return NULL;
    if (size >= huge_page)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

void dwt_copy_past_cache(void *to, const void *from, size_t size)
{
    uint8_t *target = to;
    const uint8_t *source = from;
    size_t done = 0;
#ifdef __SSE2__
    done = DWT_MIN(-(uintptr_t)to % sizeof(__m128i), size);
    memcpy(target, source, done);
#pragma GCC unroll 4
    for (; size - done >= sizeof(__m128i); done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(target + done), _mm_loadu_si128((const __m128i *)(source + done)));
    _mm_sfence();
#endif
    memcpy(target + done, source + done, size - done);
}
