#include "lib/format/pages.h"

#include "lib/format/markers/tile_index.h"

typedef struct page_finder {
    dwt_pages *pages;
    dwt_source source;
    dwt_arena scratch;
} page_finder;

static dwt_page *add_page(page_finder *self, uint64_t start)
{
    dwt_page *page = dwt_list_append(&self->pages->list, sizeof *page, &self->pages->arena);
    if (page)
        *page = (dwt_page){.start = start};
    return self->pages->list.count <= UINT32_MAX ? page : NULL;
}

/* Where the search for the next picture can start: after the codestream if its markers tell, or else inside it. */
static dwt_status pass_codestream(page_finder *self, uint64_t start, uint64_t *end)
{
    dwt_page page = {.start = start, .end = self->source.input->size};
    dwt_input input = *self->source.input;
    input.pages = &(dwt_pages){.list = {&page, 1, 1}};
    dwt_diag diag = {0};
    dwt_parsed_file file;
    dwt_arena_reset(&self->scratch);
    const bool indexed = dwt_open_file(&file, &input, false, &self->scratch, &diag) == DWT_OK &&
                         dwt_index_tiles(&file, &self->scratch, &diag) == DWT_OK;
    *end = indexed && !file.is_cut ? file.tiles->end : start + 1;
    if (diag.status != DWT_ERROR_IO)
        return DWT_OK;
    dwt_diag_inherit(self->source.diag, &diag);
    return diag.status;
}

static dwt_status append_box(page_finder *self, dwt_list *list, const dwt_box *box)
{
    dwt_box *place = dwt_list_append(list, sizeof *place, &self->pages->arena);
    if (!place)
        return dwt_out_of_memory(self->source.diag);
    *place = *box;
    return DWT_OK;
}

/* A file of one codestream gets no lists: its boxes are quickly walked again. */
static dwt_status add_boxed_pages(page_finder *self, uint64_t start, uint64_t *end)
{
    dwt_source *source = &self->source;
    dwt_box_walk walk = {.offset = start};
    dwt_box last = {0};
    while (dwt_next_box(source, &walk))
        last = walk.box;
    DWT_TRY(source->status);
    *end = DWT_MAX(walk.offset, start + 1);
    /* A codestream's box may claim the rest of the input, whatever follows it there. */
    if (last.type == DWT_BOX_CODESTREAM && *end == source->input->size)
        DWT_TRY(pass_codestream(self, last.offset, end));

    const size_t first = self->pages->list.count;
    const uint32_t count = DWT_MAX(walk.codestreams, 1u);
    for (uint32_t i = 0; i < count; i++)
        if (!add_page(self, start))
            return dwt_out_of_memory(source->diag);
    dwt_page *pages = (dwt_page *)self->pages->list.items + first;
    dwt_list shared = {0};
    for (walk = (dwt_box_walk){.offset = start}; count > 1 && dwt_next_box(source, &walk);)
        if (walk.page < count)
            DWT_TRY(append_box(self, walk.page == DWT_EVERY_PAGE ? &shared : &pages[walk.page].own, &walk.box));
    for (uint32_t i = 0; i < count; i++)
        pages[i].shared = shared;
    return source->status;
}

/* Writers pad between pictures, so the next is searched for. Gives the input's size if there is none. */
static dwt_status find_next_start(dwt_source *source, uint64_t *offset)
{
    static const uint8_t signature[] = {0, 0, 0, DWT_SIGNATURE_BOX_SIZE, 'j', 'P', ' ', ' ', '\r', '\n', 0x87, '\n'};
    const uint32_t bare = (uint32_t)DWT_SOC << 16 | DWT_SIZ;
    if (dwt_source_word(source, *offset) >> 32 == bare || dwt_has_signature(source, *offset))
        return source->status;
    uint64_t codestream = *offset;
    DWT_TRY(dwt_find_codestream(source, &codestream, source->input->size));
    return dwt_source_find(source, offset, codestream, signature, sizeof signature);
}

static dwt_status find_pages(page_finder *self)
{
    const uint64_t size = self->source.input->size;
    dwt_list *list = &self->pages->list;
    uint64_t start = 0;
    if (!dwt_has_signature(&self->source, 0) && dwt_source_marker(&self->source, 0) != DWT_SOC) {
        DWT_TRY(self->source.status);
        return dwt_fail(self->source.diag, DWT_ERROR_CORRUPT, "not a JPEG 2000 or HTJ2K file");
    }
    while (start < size) {
        const size_t first = list->count;
        uint64_t end;
        if (dwt_has_signature(&self->source, start))
            DWT_TRY(add_boxed_pages(self, start, &end));
        else
            DWT_TRY(add_page(self, start) ? pass_codestream(self, start, &end) : dwt_out_of_memory(self->source.diag));
        DWT_TRY(find_next_start(&self->source, &end));
        for (size_t i = first; i < list->count; i++)
            ((dwt_page *)list->items)[i].end = end;
        start = end;
    }
    return DWT_OK;
}

dwt_status dwt_find_pages(const dwt_input *input, dwt_pages *pages, dwt_diag *diag)
{
    dwt_input whole = *input;
    whole.pages = NULL;
    whole.page = 0;
    pages->file_size = input->size;
    page_finder self = {pages, dwt_source_of(&whole, &pages->arena, diag), {.limit = pages->arena.limit}};
    const dwt_status status = find_pages(&self);
    dwt_arena_release(&self.scratch);
    dwt_blame_limit(&pages->arena, diag);
    return status;
}

dwt_status dwt_count_unpicked_pages(const dwt_parsed_file *file, uint64_t memory_limit, uint32_t *count, dwt_diag *diag)
{
    *count = 1;
    if (file->input.pages || file->tiles->end + DWT_BOX_HEADER_SIZE > file->input.size)
        return DWT_OK;
    dwt_pages pages = {.arena = {.limit = memory_limit}};
    const dwt_status status = dwt_find_pages(&file->input, &pages, diag);
    *count = (uint32_t)pages.list.count;
    dwt_arena_release(&pages.arena);
    return status;
}

dwt_status dwt_warn_of_unpicked_pages(const dwt_parsed_file *file, uint64_t memory_limit, dwt_diag *diag)
{
    uint32_t pages;
    DWT_TRY(dwt_count_unpicked_pages(file, memory_limit, &pages, diag));
    if (pages > 1)
        dwt_warn(diag, "the file holds %u pictures, and only the first is decoded; see dwt_pages_find()", pages);
    return DWT_OK;
}
