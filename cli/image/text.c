/* The words and numbers of textual headers. */
#include "cli/image/formats.h"

#include <ctype.h>
#include <string.h>

text_cursor text_of(const io_source *source, size_t offset)
{
    return (text_cursor){source->bytes + offset, source->bytes + source->size};
}

static bool is_line_end(uint8_t character)
{
    return character == '\n' || character == '\r';
}

text_cursor text_take_line(text_cursor *text)
{
    const uint8_t *start = text->at;
    while (text->at < text->end && !is_line_end(*text->at))
        text->at++;
    return (text_cursor){start, text->at};
}

static void skip_comment(text_cursor *text)
{
    if (text->at < text->end && *text->at == '#')
        text_take_line(text);
}

void text_skip_space(text_cursor *text)
{
    for (skip_comment(text); text->at < text->end && isspace(*text->at); skip_comment(text))
        text->at++;
}

bool text_take(text_cursor *text, const char *word)
{
    text_skip_space(text);
    const size_t length = strlen(word);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, word, length) != 0)
        return false;
    text->at += length;
    return true;
}

bool text_number(text_cursor *text, uint32_t *value)
{
    text_skip_space(text);
    const uint8_t *start = text->at;
    uint64_t number = 0;
    for (; text->at < text->end && isdigit(*text->at) && number <= UINT32_MAX; text->at++)
        number = 10 * number + (*text->at - '0');
    *value = (uint32_t)number;
    const bool glued = text->at < text->end && (isalpha(*text->at) || *text->at == '.');
    return text->at > start && number <= UINT32_MAX && !glued;
}

/*
 * Strictly one white-space character ends a header, but editors leave blanks, a comment or CR LF there. Samples can
 * look like those, so the rest of the line counts as header only if the file has a whole body after it.
 */
uint64_t text_end_header(text_cursor *text, const io_source *source, uint64_t body_size)
{
    text_cursor line = *text;
    while (line.at < line.end && isblank(*line.at))
        line.at++;
    skip_comment(&line);
    if (line.end - line.at >= 2 && memcmp(line.at, "\r\n", 2) == 0 && (uint64_t)(line.end - line.at - 2) >= body_size)
        line.at++;
    if (line.at < line.end && is_line_end(*line.at) && (uint64_t)(line.end - line.at - 1) >= body_size)
        *text = line;
    if (text->at < text->end)
        text->at++;
    return (uint64_t)(text->at - source->bytes);
}
