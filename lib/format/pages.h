/* Finding every picture of an input: codestreams and files joined end to end, and the codestreams of each file. */
#ifndef DWT_FORMAT_PAGES_H
#define DWT_FORMAT_PAGES_H

#include "lib/format/boxes/page_boxes.h"

/* Fills `pages`, whose arena is ready. The input's own choice of page is not read. */
dwt_status dwt_find_pages(const dwt_input *input, dwt_pages *pages, dwt_diag *diag);

/* For a file whose tiles are indexed: how many pictures its input holds, or 1 if the input picks one of them. */
dwt_status dwt_count_unpicked_pages(const dwt_parsed_file *file, uint64_t memory_limit, uint32_t *count,
                                    dwt_diag *diag);

/* Counts them, and warns if there are several. */
dwt_status dwt_warn_of_unpicked_pages(const dwt_parsed_file *file, uint64_t memory_limit, dwt_diag *diag);

#endif
