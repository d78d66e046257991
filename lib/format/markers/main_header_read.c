/* Opening a file: its boxes, and the main header (T.800 A.5, T.814 A.3). */
#include "lib/format/boxes/page_boxes.h"
#include "lib/format/markers/comments.h"
#include "lib/format/markers/nonlinearity.h"
#include "lib/format/markers/tile_index.h"

enum {
    MOST_STANDARD_BITS = 38,
    SIZ_COMPONENT_SIZE = 3,
    /* Each resolution of each tile-component costs time, and, unless it is empty, at least a byte of the file. */
    FREE_RESOLUTIONS = 1 << 22,
    RESOLUTIONS_PER_BYTE = 16,
};

static dwt_status check_grid(dwt_frame *frame, dwt_diag *diag)
{
    const dwt_rect area = frame->area;
    if (area.x0 >= area.x1 || area.y0 >= area.y1)
        return dwt_fail(diag, DWT_ERROR_CORRUPT, "SIZ: the picture is empty");
    if (frame->tile_x0 > area.x0 || frame->tile_y0 > area.y0 || frame->tile_width <= area.x0 - frame->tile_x0 ||
        frame->tile_height <= area.y0 - frame->tile_y0)
        return dwt_fail(diag, DWT_ERROR_CORRUPT, "SIZ: the first tile does not hold the picture's first sample");
    frame->tiles_across = DIVANDRND(area.x1 - frame->tile_x0, frame->tile_width);
    frame->tiles_down = DIVANDRND(area.y1 - frame->tile_y0, frame->tile_height);
    if ((uint64_t)frame->tiles_across * frame->tiles_down > DWT_MAX_TILES)
        return dwt_fail(diag, DWT_ERROR_CORRUPT, "SIZ: %u by %u tiles, at most %d allowed", frame->tiles_across,
                        frame->tiles_down, DWT_MAX_TILES);
    return DWT_OK;
}

static dwt_status read_components(dwt_frame *frame, dwt_reader in, const dwt_source *source)
{
    if (frame->component_count == 0 || frame->component_count > DWT_MAX_COMPONENTS ||
        in.left != (size_t)SIZ_COMPONENT_SIZE * frame->component_count)
        return dwt_fail(source->diag, DWT_ERROR_CORRUPT, "SIZ: %u components, in a segment that describes %zu",
                        frame->component_count, in.left / SIZ_COMPONENT_SIZE);
    frame->components = dwt_arena_take(source->arena, frame->component_count, sizeof(dwt_sampling));
    if (!frame->components)
        return dwt_out_of_memory(source->diag);
    for (uint32_t c = 0; c < frame->component_count; c++) {
        dwt_sampling *sampling = &frame->components[c];
        const uint32_t depth = dwt_get(&in, 1);
        *sampling = (dwt_sampling){.bits = (depth & ~DWT_DEPTH_SIGNED) + 1, .is_signed = depth & DWT_DEPTH_SIGNED};
        sampling->dx = dwt_get(&in, 1);
        sampling->dy = dwt_get(&in, 1);
        if (sampling->bits > MOST_STANDARD_BITS)
            return dwt_fail(source->diag, DWT_ERROR_CORRUPT, "SIZ: component %u has %u bits", c, sampling->bits);
        if (!sampling->dx || !sampling->dy ||
            dwt_rect_is_empty(dwt_rect_subsample(frame->area, sampling->dx, sampling->dy)))
            return dwt_fail(source->diag, DWT_ERROR_CORRUPT, "SIZ: component %u, subsampled %ux%u, has no samples", c,
                            sampling->dx, sampling->dy);
    }
    return DWT_OK;
}

static dwt_status read_siz(dwt_parsed_file *file, dwt_reader in, const dwt_source *source)
{
    dwt_frame *frame = &file->frame;
    uint32_t *const grid[] = {&frame->area.x1,    &frame->area.y1,     &frame->area.x0, &frame->area.y0,
                              &frame->tile_width, &frame->tile_height, &frame->tile_x0, &frame->tile_y0};
    file->profile = dwt_get(&in, 2);
    for (unsigned i = 0; i < DWT_COUNT(grid); i++)
        *grid[i] = dwt_get(&in, 4);
    frame->component_count = dwt_get(&in, 2);
    DWT_TRY(check_grid(frame, source->diag));
    return read_components(frame, in, source);
}

/* Part 2 is let through here, since its own segments tell whether any of it matters. */
static dwt_status check_capabilities(dwt_reader in, dwt_diag *diag)
{
    const uint32_t others = dwt_get(&in, 4) & ~(uint32_t)(DWT_PCAP_HT | DWT_PCAP_EXTENSIONS);
    if (others)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "CAP asks for Part %u of JPEG 2000, which is not supported",
                        33 - dwt_bit_length(others));
    return DWT_OK;
}

static dwt_status read_main_segment(dwt_parsed_file *file, dwt_coding_reader *coding, const dwt_segment *segment,
                                    dwt_source *source)
{
    switch (segment->marker) {
    case DWT_CAP:
        return check_capabilities(segment->fields, source->diag);
    case DWT_CPF:
        /* One word holds Rsiz + 1 (T.814 A.6). A longer number is no Rsiz. */
        if (segment->fields.left == 2)
            file->former_profile = DWT_MAX(dwt_get(&(dwt_reader){.next = segment->fields.next, .left = 2}, 2), 1u) - 1;
        return DWT_OK;
    case DWT_COM:
        dwt_read_note(segment->fields, &file->notes);
        return DWT_OK;
    case DWT_PPM:
        file->packed_headers = true;
        return dwt_note_segment(source, &file->header->ppm, segment);
    case DWT_TLM:
        file->markers |= DWT_MARKERS_TLM;
        return dwt_note_segment(source, &file->header->tlm, segment);
    case DWT_SOD:
        return dwt_fail_at(source->diag, DWT_ERROR_CORRUPT, segment->offset, "SOD at byte %" PRIu64 ", before any SOT",
                           segment->offset);
    default:
        return dwt_coding_read(coding, segment);
    }
}

static dwt_status read_main_header(dwt_parsed_file *file, uint64_t offset, dwt_source *source)
{
    const uint64_t end = file->input.size;
    file->header->start = offset;
    const bool has_soc = dwt_source_marker(source, offset) == DWT_SOC;
    DWT_TRY(source->status);
    if (!has_soc && offset + DWT_MARKER_SIZE <= end)
        return dwt_fail_at(source->diag, DWT_ERROR_CORRUPT, offset, "no codestream starts at byte %" PRIu64, offset);
    offset += DWT_MARKER_SIZE;
    dwt_segment segment;
    DWT_TRY(dwt_read_segment(source, &offset, end, &segment));
    if (segment.marker != DWT_SIZ)
        return dwt_fail(source->diag, DWT_ERROR_CORRUPT, "the codestream does not start with SIZ");
    DWT_TRY(read_siz(file, segment.fields, source));

    dwt_coding_reader coding;
    dwt_nlt_reader nlt = {0};
    DWT_TRY(dwt_coding_start(&coding, &file->frame, NULL, source->arena, source->diag));
    do {
        DWT_TRY(dwt_read_segment(source, &offset, end, &segment));
        DWT_TRY(segment.marker == DWT_NLT ? dwt_read_nlt(&nlt, &file->frame, segment.fields, source)
                                          : read_main_segment(file, &coding, &segment, source));
    } while (!dwt_ends_header(segment.marker));
    DWT_TRY(dwt_finish_nlt(&nlt, &file->frame, source->diag));
    DWT_TRY(dwt_coding_finish(&coding));
    file->header->stated = coding.result;
    file->header->end = segment.offset;
    file->coding = *coding.result.coding;
    file->markers |= (file->coding.sop ? DWT_MARKERS_SOP : 0) | (file->coding.eph ? DWT_MARKERS_EPH : 0);
    return DWT_OK;
}

static dwt_status check_limits(const dwt_parsed_file *file, dwt_diag *diag)
{
    const dwt_frame *frame = &file->frame;
    if (file->header->boxes.states_floats && !dwt_count_floats(frame))
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED,
                        "floating-point samples (a pxfm box) are supported only with NLT in the codestream");
    uint64_t resolutions = 0;
    for (uint32_t c = 0; c < frame->component_count; c++) {
        if (frame->components[c].bits > DWT_MAX_BITS)
            return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "component %u has %u bits; at most %d are supported", c,
                            frame->components[c].bits, DWT_MAX_BITS);
        resolutions += file->coding.components[c].levels + 1u;
    }
    const uint32_t tiles = frame->tiles_across * frame->tiles_down;
    if (resolutions * tiles > FREE_RESOLUTIONS &&
        (resolutions * tiles - FREE_RESOLUTIONS) / RESOLUTIONS_PER_BYTE > file->input.size)
        return dwt_fail(diag, DWT_ERROR_CORRUPT, "%" PRIu64 " bytes are far too few for %u tiles of %u components",
                        file->input.size, tiles, frame->component_count);
    return DWT_OK;
}

bool dwt_starts_file(const void *bytes, size_t size)
{
    const dwt_input input = {.data = bytes, .size = bytes ? size : 0};
    dwt_source source = dwt_source_of(&input, NULL, NULL);
    return dwt_has_signature(&source, 0) || dwt_source_word(&source, 0) >> 32 == ((uint32_t)DWT_SOC << 16 | DWT_SIZ);
}

dwt_status dwt_open_file(dwt_parsed_file *file, const dwt_input *input, bool partial, dwt_arena *arena, dwt_diag *diag)
{
    *file = (dwt_parsed_file){.input = *input, .partial = partial};
    file->header = dwt_arena_take_zeroed(arena, 1, sizeof *file->header);
    if (!file->header)
        return dwt_out_of_memory(diag);
    const dwt_page *page = dwt_page_of(input);
    const uint64_t start = page ? page->start : 0;
    file->input.size = page ? page->end : input->size;
    dwt_source source = dwt_source_of(&file->input, arena, diag);
    const bool is_boxed = dwt_has_signature(&source, start);
    const bool is_bare = dwt_source_marker(&source, start) == DWT_SOC;
    DWT_TRY(source.status);
    if (!is_boxed && !is_bare)
        return dwt_fail(diag, DWT_ERROR_CORRUPT, "not a JPEG 2000 or HTJ2K file");

    dwt_boxes *boxes = &file->header->boxes;
    *boxes = DWT_NO_BOXES;
    if (is_boxed) {
        dwt_list top_level;
        DWT_TRY(dwt_list_page_boxes(&source, false, &top_level));
        DWT_TRY(dwt_read_boxes(&source, &top_level, boxes));
    }
    memcpy(file->brand, boxes->brand, sizeof file->brand);
    DWT_TRY(read_main_header(file, is_boxed ? boxes->codestream.offset : start, &source));
    DWT_TRY(check_limits(file, diag));
    return dwt_describe_picture(file, boxes, &source);
}
