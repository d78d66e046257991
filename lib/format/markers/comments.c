#include "lib/format/markers/comments.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/format/markers/tile_index.h"

enum {
    REGISTERED_BINARY = 0,
    REGISTERED_TEXT = 1,
    MOST_NOTE_SIZE = 64,
};

static const char maximum_note[] = "libdwt maximum=";
static const char no_data_note[] = "libdwt no-data=";
static const char *const occurrences[] = {" occurs=0", " occurs=1"};

/* What follows the number, or NULL if the text is not this note. */
static const char *take_number(const char *text, const char *note, int32_t *value)
{
    if (strncmp(text, note, strlen(note)) != 0)
        return NULL;
    char *end;
    const long number = strtol(text + strlen(note), &end, 10);
    *value = (int32_t)number;
    return end > text + strlen(note) && number == *value ? end : NULL;
}

bool dwt_read_note(dwt_reader fields, dwt_notes *notes)
{
    char text[MOST_NOTE_SIZE] = "";
    if (dwt_get(&fields, 2) != REGISTERED_TEXT || fields.left >= sizeof text)
        return false;
    memcpy(text, fields.next, fields.left);
    int32_t value;
    const char *rest = take_number(text, maximum_note, &value);
    if (rest && !*rest && value > 0) {
        notes->maximum = (uint32_t)value;
        return true;
    }
    rest = take_number(text, no_data_note, &value);
    if (!rest || (strcmp(rest, occurrences[0]) != 0 && strcmp(rest, occurrences[1]) != 0))
        return false;
    notes->no_data = (dwt_no_data){DWT_NO_DATA_KEEP, value};
    notes->no_data_occurs = strcmp(rest, occurrences[1]) == 0;
    return true;
}

/* Damage ends the header quietly: it is for decoding to report. */
static dwt_status list_comments(dwt_source *source, uint64_t offset, uint64_t end, dwt_list *comments)
{
    for (dwt_segment segment = {0}; offset < end && !dwt_ends_header(segment.marker);) {
        if (dwt_read_segment(source, &offset, end, &segment) != DWT_OK) {
            DWT_TRY(source->status);
            dwt_diag_clear(source->diag);
            break;
        }
        dwt_reader in = segment.fields;
        if (segment.marker != DWT_COM || in.left <= 2 || dwt_read_note(in, &(dwt_notes){0}))
            continue;
        const bool is_binary = dwt_get(&in, 2) == REGISTERED_BINARY;
        void *copy = dwt_arena_take(source->arena, in.left, 1);
        dwt_comment *comment = dwt_list_append(comments, sizeof *comment, source->arena);
        if (!copy || !comment)
            return dwt_out_of_memory(source->diag);
        *comment = (dwt_comment){{memcpy(copy, in.next, in.left), in.left}, is_binary};
    }
    return DWT_OK;
}

dwt_status dwt_read_comments(const dwt_parsed_file *file, dwt_source *source, dwt_metadata *metadata)
{
    dwt_list comments = {0};
    DWT_TRY(list_comments(source, file->header->start + DWT_MARKER_SIZE, file->header->end, &comments));
    for (uint32_t number = 1; number <= file->tile_parts; number++) {
        const dwt_tile_part *part = dwt_tile_part_at(file->tiles, number);
        DWT_TRY(list_comments(source, part->start + DWT_SOT_SIZE, part->end, &comments));
    }
    metadata->comments = comments.items;
    metadata->comment_count = comments.count;
    return DWT_OK;
}

static void put_comment(dwt_writer *out, dwt_comment comment)
{
    const size_t segment = dwt_begin_segment(out, DWT_COM);
    dwt_put(out, comment.is_binary ? REGISTERED_BINARY : REGISTERED_TEXT, 2);
    dwt_put_bytes(out, comment.contents.data, comment.contents.size);
    dwt_end_segment(out, segment);
}

static void put_note(dwt_writer *out, const char *note, int32_t value, const char *rest)
{
    char text[MOST_NOTE_SIZE];
    const int length = snprintf(text, sizeof text, "%s%d%s", note, value, rest);
    put_comment(out, (dwt_comment){{text, (size_t)length}, false});
}

void dwt_put_comments(dwt_writer *out, const dwt_file_spec *spec)
{
    const dwt_notes *notes = &spec->notes;
    for (size_t i = 0; i < spec->metadata.comment_count; i++)
        put_comment(out, spec->metadata.comments[i]);
    if (notes->maximum)
        put_note(out, maximum_note, (int32_t)notes->maximum, "");
    if (notes->no_data.rule != DWT_NO_DATA_UNSTATED)
        put_note(out, no_data_note, notes->no_data.value, occurrences[notes->no_data_occurs]);
}
