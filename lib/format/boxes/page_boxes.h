/*
 * Which boxes at the top level belong to a page. In JPX the nth codestream has the nth codestream header box and the
 * nth layer header box (T.801 M.11.6, M.11.7), and any association that numbers it alone. It shares the rest.
 */
#ifndef DWT_FORMAT_BOXES_PAGE_BOXES_H
#define DWT_FORMAT_BOXES_PAGE_BOXES_H

#include "lib/format/boxes/boxes.h"

typedef struct dwt_page {
    uint64_t start, end;  /* of the bare codestream, or of the whole file of boxes that holds it */
    dwt_list own, shared; /* of dwt_box, in the file's order */
} dwt_page;

struct dwt_pages {
    dwt_arena arena;
    dwt_list list; /* of dwt_page */
    uint64_t file_size;
};

enum {
    DWT_EVERY_PAGE = -1
};

/* Steps through the top level of one file. All zeros but for `offset`, which is that of its signature, is a new one. */
typedef struct dwt_box_walk {
    uint64_t offset;
    bool started;
    uint32_t codestreams, codestream_headers, layer_headers;
    dwt_box box;
    int64_t page; /* that the box belongs to, or DWT_EVERY_PAGE */
    bool is_cut;  /* the walk has ended at a box that does not fit */
} dwt_box_walk;

/* False at the end of the file, at the start of the next one, at bytes that are no box, and after a failure. */
bool dwt_next_box(dwt_source *source, dwt_box_walk *walk);

/* Lists the boxes of the input's page. Unless `all`, it may stop at the codestream, which saves reads. */
dwt_status dwt_list_page_boxes(dwt_source *source, bool all, dwt_list *boxes);

/* NULL if the input does not say. */
static inline const dwt_page *dwt_page_of(const dwt_input *input)
{
    return input->pages ? (const dwt_page *)input->pages->list.items + input->page : NULL;
}

#endif
