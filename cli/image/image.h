/*
 * Image files. A reader or writer is opened, passes rows from top to bottom in strips of any height, and is closed.
 * Rows are interleaved, without gaps, in the image's sample type. Where a file already holds its samples as the
 * library takes them, the reader also describes them in place, and no row need be read.
 */
#ifndef DWT_CLI_IMAGE_H
#define DWT_CLI_IMAGE_H

#include "cli/io/samples.h"
#include "cli/io/sink.h"
#include "cli/metadata/metadata.h"

/* What --raw says of a file that has no header. */
typedef struct raw_description {
    uint32_t width, height, components, bits; /* a width of 0: none was given */
    bool is_signed, is_float, planar, big_endian;
    uint32_t chroma_dx, chroma_dy; /* 0: it is not subsampled YCbCr */
} raw_description;

typedef struct read_options {
    raw_description raw;
    uint32_t bits; /* the true depth of the samples; 0: the one that the file states */
    uint32_t page;
    bool keeps_indices;    /* of a palette, in place of their colours */
    const io_source *mask; /* a TIFF beside the file that marks its valid pixels; or NULL */
    uint64_t directory;    /* not 0: of a TIFF, only the one at this offset */
} read_options;

typedef enum tiff_compression {
    TIFF_COMPRESS_NONE,
    TIFF_COMPRESS_DEFLATE,
    TIFF_COMPRESS_LZW,
    TIFF_COMPRESS_ZSTD,
} tiff_compression;

typedef struct write_options {
    tiff_compression compression;
    image_metadata *metadata; /* writing changes it, and notes in it what the format cannot hold */
    uint32_t threads;         /* that may compress or fill the file, with the caller's own; 0 is as 1 */
    uint64_t max_memory;      /* for those threads; one is used whatever it needs */
} write_options;

/* Where and how a file holds uncompressed samples in whole bytes. */
typedef struct flat_layout {
    uint64_t offset;
    bool planar, big_endian;
} flat_layout;

typedef struct image_format image_format;
typedef struct strip_queue strip_queue;

/* How far the picture at the start of some bytes goes. */
typedef struct picture_extent {
    uint64_t size; /* 0 if it is cut, or too damaged to tell */
    bool is_cut;
    bool is_animated; /* it has more frames than the one that is read */
} picture_extent;

/* It must not move. */
typedef struct image_reader {
    dwt_image picture;   /* as its rows are given; the data is NULL unless the samples can be used in place */
    dwt_plane planes[3]; /* what the picture points to if it is subsampled. It has no rows then. */
    uint32_t pages, page;
    const char *unreachable; /* not NULL: why there may be more pictures than those pages */
    uint64_t buffer_bytes;   /* that reading the page takes, beside the rows */
    dwt_no_data void_index;  /* DWT_NO_DATA_KEEP: an index that must not be replaced by its colour */
    uint32_t next_row;

    /* For the formats, which read `image`: the picture before any palette is applied and any mask is added. */
    const image_format *format;
    const io_source *source; /* of pictures that are joined end to end, only the one in hand */
    io_report *report;
    read_options options;
    dwt_image image;
    dwt_palette palette; /* what the image's points to; its values are freed with the page */
    uint64_t mask_directory;
    bool (*read_rows)(struct image_reader *reader, uint8_t *rows, uint32_t count);
    flat_layout flat;
    void *state; /* freed with the reader */

    const io_source *file;
    io_source part;
    uint64_t *starts; /* of joined pictures; NULL if the file has one, or pages of its own */
    struct image_reader *mask;
    uint8_t *line, *mask_line;
} image_reader;

/* It must not move. */
typedef struct image_writer {
    const image_format *format;
    io_sink *sink;
    io_report *report;
    dwt_image image;
    tiff_compression compression;
    image_metadata *metadata;
    uint32_t threads;
    uint64_t max_memory;
    uint32_t next_row;

    /* For the formats. */
    bool (*write_rows)(struct image_writer *writer, const uint8_t *rows, uint32_t count);
    bool verbatim; /* the rows will be the file's next bytes, unchanged */
    void *state;   /* freed with the writer */
    strip_queue *strips;
} image_writer;

/* A function that a format has no need of is NULL. The closing ones also follow a failure to open. */
struct image_format {
    const char *name;
    bool (*recognise)(const io_source *source);
    picture_extent (*measure)(const io_source *source);
    bool (*open_reader)(image_reader *reader);
    bool (*turn_page)(image_reader *reader, uint32_t page);
    bool (*read_metadata)(const image_reader *reader, image_metadata *metadata);
    void (*close_reader)(image_reader *reader);

    /* What about this image the format cannot hold, or NULL. */
    const char *(*cannot_hold)(const dwt_image *image);
    uint32_t holds;            /* KIND_* */
    bool needs_straight_alpha; /* it has alpha, and cannot mark it as premultiplied */
    sink_access access;
    bool file_per_component;
    bool (*open_writer)(image_writer *writer);
    bool (*close_writer)(image_writer *writer, bool complete);
};

extern const image_format format_png, format_tiff, format_pbm, format_pgm, format_ppm, format_pnm, format_pam,
    format_pgx, format_pfm, format_npy, format_raw;

/* By content; NULL if unknown. */
const image_format *image_format_of(const io_source *source);

/* By extension, without its dot and in any letter case; NULL if unknown. */
const image_format *image_format_named(const char *extension);

/* After a failure there is nothing to close. */
bool reader_open(image_reader *reader, const io_source *source, const read_options *options, io_report *report);
/* Starts on one of the reader's pages, or on the same one again. */
bool reader_turn_page(image_reader *reader, uint32_t page);
bool reader_rows(image_reader *reader, void *rows, uint32_t count);
/* Adds that of the page. */
bool reader_metadata(const image_reader *reader, image_metadata *metadata);
void reader_close(image_reader *reader);

/* Gives an image the depth that --bits states, if that is not 0. The library then checks each sample against it. */
bool image_state_depth(dwt_image *image, uint32_t bits, io_report *report);

/* What about this image the format cannot hold, or NULL. */
const char *format_obstacle(const image_format *format, const dwt_image *image);

/* That of the most usual format that can. */
const char *extension_that_holds(const dwt_image *image);

/* The pixels are not read. If the format cannot hold the image, names one that can. A failure leaves nothing open. */
bool writer_open(image_writer *writer, const image_format *format, const dwt_image *image, write_options options,
                 io_outputs *outputs, const char *path);
/* Memory for all the rows that is the file itself, so that writing them copies nothing; NULL if there is none. */
void *writer_place(image_writer *writer);
/* After a failure the writer can only be closed. */
bool writer_rows(image_writer *writer, const void *rows, uint32_t count);
/* Returns whether the file is whole. */
bool writer_close(image_writer *writer);

/* For an image whose pixels are rows without gaps. */
bool image_save(const dwt_image *image, const image_format *format, io_outputs *outputs, const char *path);

/* Reads the first page of a file into rows that the caller gives to free(). */
bool image_load(const char *path, dwt_image *image, io_report *report);

#endif
