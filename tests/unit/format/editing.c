#include "tests/unit/format/editing.h"

#include <stdlib.h>
#include <string.h>

#include "lib/format/bytes.h"
#include "lib/format/syntax.h"

enum {
    PSOT_OFFSET = 6
};

static dwt_writer parse(const char *hex)
{
    dwt_writer out = {test_memory(strlen(hex), 1), 0};
    for (bool quoted = false; *hex; hex++) {
        if (*hex == '\'') {
            quoted = !quoted;
        } else if (quoted) {
            dwt_put(&out, (uint8_t)*hex, 1);
        } else if (*hex != ' ') {
            const char digits[] = {hex[0], hex[1], '\0'};
            dwt_put(&out, (uint32_t)strtoul(digits, NULL, 16), 1);
            hex++;
        }
    }
    return out;
}

size_t find_bytes(const test_file *file, size_t from, const char *hex)
{
    const dwt_writer pattern = parse(hex);
    const uint8_t *match = memmem(file->bytes + from, file->size - from, pattern.bytes, pattern.size);
    ck_assert_msg(match, "the file has no %s", hex);
    return (size_t)(match - file->bytes);
}

void splice_bytes(test_file *file, size_t offset, size_t removed, const uint8_t *bytes, size_t size)
{
    uint8_t *spliced = test_memory(file->size - removed + size, 1);
    memcpy(spliced, file->bytes, offset);
    if (size)
        memcpy(spliced + offset, bytes, size);
    memcpy(spliced + offset + size, file->bytes + offset + removed, file->size - offset - removed);
    file->bytes = spliced;
    file->size += size - removed;
}

void insert_bytes(test_file *file, size_t offset, const char *hex)
{
    const dwt_writer added = parse(hex);
    splice_bytes(file, offset, 0, added.bytes, added.size);
}

void overwrite_bytes(test_file *file, size_t offset, const char *hex)
{
    const dwt_writer added = parse(hex);
    splice_bytes(file, offset, added.size, added.bytes, added.size);
}

uint32_t field_at(const test_file *file, size_t offset, unsigned size)
{
    return dwt_get(&(dwt_reader){.next = file->bytes + offset, .left = file->size - offset}, size);
}

void set_field(test_file *file, size_t offset, unsigned size, uint32_t value)
{
    dwt_put_at(&(dwt_writer){file->bytes, file->size}, offset, value, size);
}

size_t find_part(const test_file *file, unsigned part)
{
    size_t offset = find_bytes(file, 0, "FF90 000A");
    while (part--)
        offset += field_at(file, offset + PSOT_OFFSET, 4);
    return offset;
}

void add_to_main_header(test_file *file, const char *hex)
{
    insert_bytes(file, find_part(file, 0), hex);
}

void add_to_part_header(test_file *file, unsigned part, const char *hex)
{
    const size_t start = find_part(file, part);
    const size_t before = file->size;
    insert_bytes(file, find_bytes(file, start + DWT_SOT_SIZE, "FF93"), hex);
    set_field(file, start + PSOT_OFFSET, 4, field_at(file, start + PSOT_OFFSET, 4) + (uint32_t)(file->size - before));
}

void replace_packets(test_file *file, const uint8_t *bytes, size_t size)
{
    const size_t start = find_part(file, 0);
    const size_t body = find_bytes(file, start + DWT_SOT_SIZE, "FF93") + DWT_MARKER_SIZE;
    splice_bytes(file, body, file->size - DWT_TAIL_SIZE - body, bytes, size);
    set_field(file, start + PSOT_OFFSET, 4, (uint32_t)(body + size - start));
}
