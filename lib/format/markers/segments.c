#include "lib/format/markers/segments.h"

enum {
    LEAST_MARKER = 0xFF01,
    /* Reserved markers that have no length. */
    FIRST_BARE_MARKER = 0xFF30,
    LAST_BARE_MARKER = 0xFF3F,
    SEGMENT_HEADER_SIZE = 4,
    SEGMENT_NUMBERS = 256,
    SIZ_FIXED_LENGTH = 38, /* Lsiz without the components, whose count ends that part */
};

static const char *extension_of(uint32_t marker)
{
    switch (marker) {
    case 0xFF5A:
    case 0xFF5B:
        return "quantisation by precinct";
    case 0xFF70:
        return "a variable DC offset";
    case 0xFF71:
        return "visual masking";
    case 0xFF72:
    case 0xFF73:
        return "an arbitrary decomposition";
    case 0xFF74:
    case 0xFF75:
    case 0xFF77:
    case 0xFF78:
        return "a multiple-component transform";
    case 0xFF79:
        return "an arbitrary wavelet";
    default:
        return NULL;
    }
}

static dwt_status fail_overrun(const dwt_source *source, uint64_t offset, uint64_t end)
{
    if (end == source->input->size)
        return dwt_fail_at(source->diag, DWT_ERROR_TRUNCATED, end, "the file ends at byte %" PRIu64 ", inside a header",
                           end);
    return dwt_fail_at(source->diag, DWT_ERROR_CORRUPT, offset, "the header runs out of its tile-part at byte %" PRIu64,
                       offset);
}

dwt_status dwt_read_segment(dwt_source *source, uint64_t *offset, uint64_t end, dwt_segment *segment)
{
    const uint64_t word = dwt_source_word(source, *offset);
    const uint32_t marker = (uint32_t)(word >> 48);
    const uint32_t size = DWT_MARKER_SIZE + (uint16_t)(word >> 32);
    *segment = (dwt_segment){.marker = marker, .offset = *offset};
    DWT_TRY(source->status);
    if (*offset + DWT_MARKER_SIZE > end)
        return fail_overrun(source, *offset, end);
    if (marker < LEAST_MARKER)
        return dwt_fail_at(source->diag, DWT_ERROR_CORRUPT, *offset, "no marker at byte %" PRIu64 ", inside a header",
                           *offset);
    if (dwt_ends_header(marker) || (marker >= FIRST_BARE_MARKER && marker <= LAST_BARE_MARKER)) {
        *offset += DWT_MARKER_SIZE;
        return DWT_OK;
    }
    if (*offset + DWT_MAX(size, (uint32_t)SEGMENT_HEADER_SIZE) > end)
        return fail_overrun(source, *offset, end);
    if (size < SEGMENT_HEADER_SIZE)
        return dwt_fail_at(source->diag, DWT_ERROR_CORRUPT, *offset, "the segment at byte %" PRIu64 " has no length",
                           *offset);
    if (extension_of(marker))
        return dwt_fail(source->diag, DWT_ERROR_UNSUPPORTED, "Part 2 extensions are not supported: the file uses %s",
                        extension_of(marker));
    *offset += size;
    return dwt_source_view(source, segment->offset + SEGMENT_HEADER_SIZE, size - SEGMENT_HEADER_SIZE, &segment->fields);
}

/* Coded bytes may hold the two markers by chance, but hardly the length too. */
dwt_status dwt_find_codestream(dwt_source *source, uint64_t *offset, uint64_t end)
{
    static const uint8_t markers[] = {DWT_SOC >> 8, DWT_SOC & 0xFF, DWT_SIZ >> 8, DWT_SIZ & 0xFF};
    for (;; ++*offset) {
        DWT_TRY(dwt_source_find(source, offset, end, markers, sizeof markers));
        const uint32_t length = dwt_source_marker(source, *offset + sizeof markers);
        const uint32_t components = dwt_source_marker(source, *offset + sizeof markers + SIZ_FIXED_LENGTH - 2);
        if (*offset == end || (components && length == SIZ_FIXED_LENGTH + 3 * components))
            return source->status;
    }
}

dwt_status dwt_note_segment(dwt_source *source, dwt_list *segments, const dwt_segment *segment)
{
    dwt_reader in = segment->fields;
    const uint8_t number = (uint8_t)dwt_get(&in, 1);
    dwt_marker_segment *slot = dwt_list_append(segments, sizeof *slot, source->arena);
    if (!slot)
        return dwt_out_of_memory(source->diag);
    /* Some writers let the number wrap, and mean the order in the file. */
    const dwt_marker_segment *first = segments->count <= SEGMENT_NUMBERS ? segments->items : slot;
    for (; slot > first && slot[-1].number > number; slot--)
        slot[0] = slot[-1];
    *slot = (dwt_marker_segment){segment->offset + SEGMENT_HEADER_SIZE + 1, (uint16_t)in.left, number};
    return DWT_OK;
}

dwt_status dwt_join_segments(dwt_source *source, const dwt_list *segments, dwt_list *bytes)
{
    const dwt_marker_segment *items = segments->items;
    for (size_t i = 0; i < segments->count; i++) {
        dwt_reader in;
        DWT_TRY(dwt_source_view(source, items[i].offset, items[i].size, &in));
        if (!dwt_list_reserve(bytes, in.left, 1, source->arena))
            return dwt_out_of_memory(source->diag);
        if (in.left)
            memcpy((uint8_t *)bytes->items + bytes->count, in.next, in.left);
        bytes->count += in.left;
    }
    return DWT_OK;
}
