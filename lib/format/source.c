#include "lib/format/source.h"

enum {
    LEAST_FETCH = 2048,
    SEARCH_SIZE = 1024, /* less than a fetch, so that false matches cost no fetch each */
    LOOK_BACK = 16,     /* a bit reader steps back over the bytes that it took in advance */
};

dwt_source dwt_source_of(const dwt_input *input, dwt_arena *arena, dwt_diag *diag)
{
    return (dwt_source){
        .held = input->data, .end = input->data ? input->size : 0, .input = input, .arena = arena, .diag = diag};
}

static dwt_status fetch(dwt_source *source, uint64_t offset, size_t needed)
{
    const dwt_input *input = source->input;
    const size_t size = DWT_MIN(DWT_MAX(needed, (size_t)LEAST_FETCH), input->size - offset);
    source->start = source->end = 0;
    if (size > source->capacity) {
        source->capacity = DWT_MAX(size, 2 * source->capacity);
        source->buffer = dwt_arena_take(source->arena, source->capacity, 1);
        if (!source->buffer)
            return dwt_out_of_memory(source->diag);
    }
    if (!input->read_at(input->user, offset, source->buffer, size))
        return dwt_fail_at(source->diag, DWT_ERROR_IO, offset, "cannot read %zu bytes at byte %" PRIu64, size, offset);
    source->held = source->buffer;
    source->start = offset;
    source->end = offset + size;
    return DWT_OK;
}

dwt_status dwt_source_view(dwt_source *source, uint64_t offset, size_t size, dwt_reader *view)
{
    *view = (dwt_reader){0};
    if (source->status != DWT_OK || offset >= source->input->size || size == 0)
        return source->status;
    size = DWT_MIN(size, source->input->size - offset);
    if (offset < source->start || offset + size > source->end) {
        const size_t back = DWT_MIN(offset, (uint64_t)LOOK_BACK);
        source->status = fetch(source, offset - back, size + back);
        DWT_TRY(source->status);
    }
    *view = (dwt_reader){.next = source->held + (offset - source->start), .left = size};
    return DWT_OK;
}

uint64_t dwt_affordable_read(const dwt_source *source, uint64_t wanted)
{
    return source->arena->limit ? DWT_MIN(wanted, source->arena->limit / 16) : wanted;
}

dwt_status dwt_source_find(dwt_source *source, uint64_t *offset, uint64_t end, const uint8_t *pattern, size_t size)
{
    for (; *offset < end; *offset += SEARCH_SIZE) {
        dwt_reader in;
        DWT_TRY(dwt_source_view(source, *offset, SEARCH_SIZE + size - 1, &in));
        const uint8_t *match = in.left ? memmem(in.next, in.left, pattern, size) : NULL;
        if (match) {
            *offset += (size_t)(match - in.next);
            break;
        }
    }
    *offset = DWT_MIN(*offset, end);
    return DWT_OK;
}

uint64_t dwt_source_fetch_word(dwt_source *source, uint64_t offset)
{
    uint8_t bytes[8] = {0};
    dwt_reader view;
    if (dwt_source_view(source, offset, sizeof bytes, &view) == DWT_OK && view.left)
        memcpy(bytes, view.next, view.left);
    return dwt_load_word(bytes);
}
