#include "cli/image/tiff_file.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void on_error(thandle_t handle, const char *module, const char *format, va_list arguments)
{
    (void)module;
    tiff_file *file = handle;
    if (file && !file->complaint[0])
        vsnprintf(file->complaint, sizeof file->complaint, format, arguments);
}

/* The fax, PackBits and JPEG decoders only warn of missing data, and make up the samples. */
static void on_warning(thandle_t handle, const char *module, const char *format, va_list arguments)
{
    static const char *const damage[] = {"Premature", "Corrupt", "mismatch", "Terminating", "Not enough"};
    tiff_file *file = handle;
    if (!file || !file->in_samples || file->complaint[0])
        return;
    on_error(handle, module, format, arguments);
    if (file->may_pad_lines && strstr(file->complaint, "Premature EOL")) {
        file->padded_lines = true;
        file->complaint[0] = '\0';
    }
    for (size_t i = 0; i < COUNT_OF(damage); i++)
        if (strstr(file->complaint, damage[i]))
            return;
    file->complaint[0] = '\0';
}

static void install_handlers(void)
{
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    TIFFSetErrorHandlerExt(on_error);
    TIFFSetWarningHandlerExt(on_warning);
}

static toff_t file_size(thandle_t handle)
{
    const tiff_file *file = handle;
    return file->source ? file->source->size : file->sink ? sink_size(file->sink) : file->position;
}

static tmsize_t read_bytes(thandle_t handle, void *bytes, tmsize_t size)
{
    tiff_file *file = handle;
    if (!file->source || file->position >= file->source->size)
        return 0;
    const size_t count = smaller((uint64_t)size, file->source->size - file->position);
    memcpy(bytes, file->source->bytes + file->position, count);
    file->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_bytes(thandle_t handle, void *bytes, tmsize_t size)
{
    tiff_file *file = handle;
    if (file->source || (file->sink && !sink_write_at(file->sink, file->position, bytes, (size_t)size)) ||
        (file->strip && !strip_append(file->strip, bytes, (size_t)size)))
        return -1;
    file->position += (uint64_t)size;
    return size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    tiff_file *file = handle;
    file->position = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->position : file_size(handle));
    return file->position;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

static int share_mapping(thandle_t handle, void **base, toff_t *size)
{
    const tiff_file *file = handle;
    if (!file->source)
        return 0;
    *base = (void *)file->source->bytes;
    *size = file->source->size;
    return 1;
}

bool tiff_open(tiff_file *file, const char *mode)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    file->tiff = TIFFClientOpen("TIFF", mode, file, read_bytes, write_bytes, seek, close_nothing, file_size,
                                share_mapping, NULL);
    return file->tiff || tiff_fail(file, file->source ? "the TIFF is cut short or damaged" : "cannot start the TIFF");
}

void tiff_record_failure(const tiff_file *file, const char *what)
{
    report_record(file->report, "%s%s%s", what, file->complaint[0] ? ": " : "", file->complaint);
}

uint16_t tiff_short(TIFF *tiff, uint32_t tag, uint16_t fallback)
{
    uint16_t value;
    return TIFFGetField(tiff, tag, &value) ? value : fallback;
}

uint32_t tiff_long(TIFF *tiff, uint32_t tag, uint32_t fallback)
{
    uint32_t value;
    return TIFFGetField(tiff, tag, &value) ? value : fallback;
}

void tiff_order_packed(uint8_t *packed, size_t count, uint32_t bits)
{
    if (bits == 24 && !HOST_IS_BIG_ENDIAN)
        swap_samples(packed, packed, count, 3);
}

void tiff_flip_lab(uint8_t *rows, const dwt_image *image, uint32_t count)
{
    const size_t size = dwt_sample_size(image->type);
    for (size_t c = 1; c < 3; c++)
        xor_samples(rows + c * size, image->components, (size_t)count * image->width, size, 1u << (image->bits - 1));
}
