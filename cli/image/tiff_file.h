/* What reading and writing TIFF share: libtiff's view of a source, a sink or a strip. */
#ifndef DWT_CLI_TIFF_FILE_H
#define DWT_CLI_TIFF_FILE_H

#include "cli/image/formats.h"
#include "cli/image/strips.h"

#include <tiffio.h>

typedef struct tiff_file {
    TIFF *tiff;
    const io_source *source; /* at most one of these two */
    io_sink *sink;
    image_strip *strip; /* with neither, what libtiff writes is added to this, or dropped if it is NULL */
    io_report *report;
    uint64_t position;
    bool in_samples;     /* while samples are decoded, libtiff's warnings mean damage too */
    bool may_pad_lines;  /* but for those of a fax's lines that end early, */
    bool padded_lines;   /* which only set this */
    char complaint[256]; /* libtiff's first since this was cleared; it survives some of them */
} tiff_file;

/* `mode` is that of TIFFOpen(). */
bool tiff_open(tiff_file *file, const char *mode);

/* Reports what could not be done, with libtiff's reason. */
void tiff_record_failure(const tiff_file *file, const char *what);
#define tiff_fail(file, what) (tiff_record_failure((file), (what)), false)

/* A tag of one 16-bit or 32-bit value. */
uint16_t tiff_short(TIFF *tiff, uint32_t tag, uint16_t fallback);
uint32_t tiff_long(TIFF *tiff, uint32_t tag, uint32_t fallback);

/* libtiff keeps 24-bit samples in the machine's byte order, and those of other odd depths big-endian. */
void tiff_order_packed(uint8_t *packed, size_t count, uint32_t bits);

/* TIFF's a* and b* are signed, and the codec's are offset by half the range. This turns either into the other. */
void tiff_flip_lab(uint8_t *rows, const dwt_image *image, uint32_t count);

/* Fails unless a Deflate strip or tile has the right checksum. `decoded` is what libtiff made of it, or nothing. */
bool tiff_check_deflate(const tiff_file *file, uint32_t index, dwt_bytes decoded);

/* Where a page's directory lies, and that of its mask or 0. */
typedef struct tiff_place {
    uint64_t directory, mask;
} tiff_place;

typedef struct tiff_pages {
    tiff_place *places; /* for the caller to free */
    uint32_t count;
    /* Not 0: the one directory describes a stack of so many planes, which follow its own in the file. */
    uint32_t planes;
    bool is_cut; /* more may have followed */
} tiff_pages;

/* Lists the full pictures of a file that has just been opened, passing over thumbnails and overviews. */
bool tiff_find_pages(tiff_file *file, tiff_pages *pages);

/* Makes a stack's metadata true of one plane. */
void tiff_unstack_metadata(image_metadata *metadata);

picture_extent tiff_measure(const io_source *source);
bool tiff_open_reader(image_reader *reader);
bool tiff_turn_page(image_reader *reader, uint32_t page);
bool tiff_read_metadata(const image_reader *reader, image_metadata *metadata);
void tiff_close_reader(image_reader *reader);
bool tiff_open_writer(image_writer *writer);
bool tiff_close_writer(image_writer *writer, bool complete);

#endif
