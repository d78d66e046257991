#include "lib/format/boxes/page_boxes.h"

enum {
    /* The top byte of an entry in a number list (T.801 M.11.12). */
    NUMBERS_CODESTREAM = 1,
    NUMBERS_LAYER = 2,
    MOST_NUMBERS = 16,
};

/* Bytes that trail a file seldom spell a box's type. */
static bool is_plausible_type(uint32_t type)
{
    for (unsigned shift = 0; shift < 32; shift += 8)
        if ((uint8_t)(type >> shift) < ' ' || (uint8_t)(type >> shift) > '~')
            return false;
    return true;
}

static int64_t page_of_association(dwt_source *source, const dwt_box *box)
{
    dwt_box list;
    if (box->size < DWT_BOX_HEADER_SIZE || !dwt_read_box_header(source, box->offset, box->offset + box->size, &list) ||
        list.type != DWT_BOX_NUMBER_LIST || list.size / 4 > MOST_NUMBERS)
        return DWT_EVERY_PAGE;
    int64_t page = DWT_EVERY_PAGE;
    for (uint64_t position = 0; position + 4 <= list.size; position += 4) {
        const uint32_t entry = (uint32_t)(dwt_source_word(source, list.offset + position) >> 32);
        const uint32_t number = entry & 0xFFFFFF;
        if ((entry >> 24 != NUMBERS_CODESTREAM && entry >> 24 != NUMBERS_LAYER) || (position && number != page))
            return DWT_EVERY_PAGE;
        page = number;
    }
    return page;
}

static int64_t page_of_box(dwt_source *source, dwt_box_walk *walk)
{
    switch (walk->box.type) {
    case DWT_BOX_CODESTREAM:
    case DWT_BOX_FRAGMENTS:
    case DWT_BOX_MOVIE:
        return walk->codestreams++;
    case DWT_BOX_CODESTREAM_HEADER:
        return walk->codestream_headers++;
    case DWT_BOX_LAYER_HEADER:
        return walk->layer_headers++;
    case DWT_BOX_ASSOCIATION:
        return page_of_association(source, &walk->box);
    default:
        return DWT_EVERY_PAGE;
    }
}

bool dwt_next_box(dwt_source *source, dwt_box_walk *walk)
{
    const uint64_t end = source->input->size;
    if (end - walk->offset < DWT_BOX_HEADER_SIZE || (walk->started && dwt_has_signature(source, walk->offset)))
        return false;
    walk->started = true;
    const bool fits = dwt_read_box_header(source, walk->offset, end, &walk->box);
    if (source->status != DWT_OK || (walk->codestreams && !is_plausible_type(walk->box.type)))
        return false;
    walk->is_cut = !fits;
    if (!fits)
        return false;
    walk->offset = walk->box.offset + walk->box.size;
    walk->page = page_of_box(source, walk);
    return true;
}

static dwt_status merge_boxes(dwt_source *source, const dwt_page *page, dwt_list *boxes)
{
    const dwt_box *own = page->own.items, *shared = page->shared.items;
    boxes->count = page->own.count + page->shared.count;
    dwt_box *merged = boxes->items = dwt_arena_take(source->arena, boxes->count, sizeof *merged);
    if (!merged)
        return dwt_out_of_memory(source->diag);
    for (size_t i = 0, j = 0; i + j < boxes->count; merged++)
        *merged = j == page->shared.count || (i < page->own.count && own[i].offset < shared[j].offset) ? own[i++]
                                                                                                       : shared[j++];
    return DWT_OK;
}

dwt_status dwt_list_page_boxes(dwt_source *source, bool all, dwt_list *boxes)
{
    const dwt_page *page = dwt_page_of(source->input);
    *boxes = (dwt_list){0};
    if (page && page->own.count)
        return merge_boxes(source, page, boxes);

    dwt_box_walk walk = {.offset = page ? page->start : 0};
    bool has_header = false;
    while ((all || !has_header || !walk.codestreams) && dwt_next_box(source, &walk)) {
        has_header |= walk.box.type == DWT_BOX_HEADER;
        if (walk.page > 0)
            continue;
        dwt_box *box = dwt_list_append(boxes, sizeof *box, source->arena);
        if (!box)
            return dwt_out_of_memory(source->diag);
        *box = walk.box;
    }
    DWT_TRY(source->status);
    if (walk.is_cut && !walk.codestreams)
        return dwt_fail_at(source->diag, DWT_ERROR_TRUNCATED, walk.offset,
                           "the box at byte %" PRIu64 " is cut short, or its length is damaged", walk.offset);
    if (walk.is_cut && all)
        dwt_warn(source->diag, "the box at byte %" PRIu64 " is cut short, and is left out", walk.offset);
    return DWT_OK;
}
