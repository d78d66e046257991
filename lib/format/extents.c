#include "lib/format/extents.h"

#include <assert.h>
#include <stdlib.h>

enum {
    FREE_GAP = 4096,     /* a page, which a file system reads anyway */
    MOST_GAP = 4 << 20,  /* about what a remote store sends in the time that a request takes */
    MOST_READ = 1 << 20, /* where the number of reads is free, so that the buffer stays small */
    MOST_BRIDGED_READ = 64 << 20,
};

static int compare_numbers(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static uint64_t gap_before(const dwt_byte_extent *extent)
{
    return extent->from - (extent[-1].from + extent[-1].length);
}

dwt_status dwt_read_extents(dwt_source *source, dwt_byte_extent *extents, size_t count, uint32_t most_reads,
                            uint8_t *target)
{
    _Static_assert(offsetof(dwt_byte_extent, from) == 0, "extents are sorted as numbers");
    size_t in_order = 1;
    while (in_order < count && extents[in_order - 1].from < extents[in_order].from)
        in_order++;
    if (in_order < count)
        qsort(extents, count, sizeof *extents, compare_numbers);

    uint64_t bridged = FREE_GAP;
    if (most_reads && count > most_reads) {
        uint64_t *gaps = dwt_arena_take(source->arena, count, sizeof *gaps);
        if (!gaps)
            return dwt_out_of_memory(source->diag);
        size_t wide = 0;
        for (size_t i = 1; i < count; i++)
            if (gap_before(&extents[i]) > FREE_GAP)
                gaps[wide++] = gap_before(&extents[i]);
        qsort(gaps, wide, sizeof *gaps, compare_numbers);
        if (wide >= most_reads)
            bridged = DWT_MIN(gaps[wide - most_reads], (uint64_t)MOST_GAP);
    }

    const uint64_t most = dwt_affordable_read(source, most_reads ? MOST_BRIDGED_READ : MOST_READ);
    for (size_t first = 0, end; first < count; first = end) {
        const uint64_t start = extents[first].from;
        end = first + 1;
        while (end < count && gap_before(&extents[end]) <= bridged && extents[end].from - start < most)
            end++;
        const uint64_t size = extents[end - 1].from + extents[end - 1].length - start;
        dwt_reader in;
        DWT_TRY(dwt_source_view(source, start, size, &in));
        assert(in.left == size);
        for (size_t i = first; i < end; i++)
            memcpy(target + extents[i].to, in.next + (extents[i].from - start), extents[i].length);
    }
    return DWT_OK;
}
