/* Big-endian fields: a reader that cannot leave its bytes, and a writer that can also just count. */
#ifndef DWT_FORMAT_BYTES_H
#define DWT_FORMAT_BYTES_H

#include <endian.h>
#include <string.h>

#include "kernels/common/portable.h"

/* Past its end it gives zeros and sets `overrun`, so that a parser checks once, after its last field. */
typedef struct dwt_reader {
    const uint8_t *next;
    size_t left;
    bool overrun;
} dwt_reader;

/* A field of 0 to 4 bytes. */
static inline uint32_t dwt_get(dwt_reader *reader, unsigned size)
{
    if (reader->left < size) {
        reader->left = 0;
        reader->overrun = true;
        return 0;
    }
    uint32_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value = value << 8 | *reader->next++;
    reader->left -= size;
    return value;
}

/* Its owner has made room beforehand. Without `bytes` it only counts, which is how the room is found. */
typedef struct dwt_writer {
    uint8_t *bytes;
    size_t size;
} dwt_writer;

static inline void dwt_put_at(const dwt_writer *writer, size_t position, uint32_t value, unsigned size)
{
    for (unsigned i = 0; writer->bytes && i < size; i++)
        writer->bytes[position + i] = (uint8_t)(value >> 8 * (size - 1 - i));
}

static inline void dwt_put(dwt_writer *writer, uint32_t value, unsigned size)
{
    dwt_put_at(writer, writer->size, value, size);
    writer->size += size;
}

static inline void dwt_put_bytes(dwt_writer *writer, const void *bytes, size_t size)
{
    if (writer->bytes && size)
        memcpy(writer->bytes + writer->size, bytes, size);
    writer->size += size;
}

/* Returns what dwt_end_segment() needs to fill in the length. */
static inline size_t dwt_begin_segment(dwt_writer *writer, uint32_t marker)
{
    dwt_put(writer, marker, 2);
    dwt_put(writer, 0, 2);
    return writer->size - 2;
}

static inline void dwt_end_segment(const dwt_writer *writer, size_t start)
{
    dwt_put_at(writer, start, (uint32_t)(writer->size - start), 2);
}

DWT_INLINE uint64_t dwt_load_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return be64toh(word);
}

DWT_INLINE void dwt_store_word(uint8_t *bytes, uint64_t word)
{
    word = htobe64(word);
    memcpy(bytes, &word, sizeof word);
}

#endif
