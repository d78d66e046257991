#include "dwt/init.h"

#include <string.h>

#include "kernels/common/portable.h"

/* A struct from a later libdwt is given zeros for the rest, and is refused where it is used. */
static void fill(void *callers, size_t size, const void *defaults)
{
    if (!callers || size < sizeof size)
        return;
    memset(callers, 0, size);
    memcpy(callers, defaults, DWT_MIN(size, *(const size_t *)defaults));
    memcpy(callers, &size, sizeof size);
}

void dwt_context_options_init(dwt_context_options *options, size_t size)
{
    fill(options, size, &(dwt_context_options)DWT_CONTEXT_DEFAULTS);
}

void dwt_device_info_init(dwt_device_info *info, size_t size)
{
    fill(info, size, &(dwt_device_info)DWT_DEVICE_INFO_DEFAULTS);
}

void dwt_result_init(dwt_result *result, size_t size)
{
    fill(result, size, &(dwt_result)DWT_RESULT_DEFAULTS);
}

void dwt_image_init(dwt_image *image, size_t size)
{
    fill(image, size, &(dwt_image)DWT_IMAGE_DEFAULTS);
}

void dwt_metadata_init(dwt_metadata *metadata, size_t size)
{
    fill(metadata, size, &(dwt_metadata)DWT_METADATA_DEFAULTS);
}

void dwt_input_init(dwt_input *input, size_t size)
{
    fill(input, size, &(dwt_input)DWT_INPUT_DEFAULTS);
}

void dwt_output_init(dwt_output *output, size_t size)
{
    fill(output, size, &(dwt_output)DWT_OUTPUT_DEFAULTS);
}

void dwt_info_init(dwt_info *info, size_t size)
{
    fill(info, size, &(dwt_info)DWT_INFO_DEFAULTS);
}

void dwt_file_options_init(dwt_file_options *options, size_t size)
{
    fill(options, size, &(dwt_file_options)DWT_FILE_DEFAULTS);
}

void dwt_encode_options_init(dwt_encode_options *options, size_t size)
{
    fill(options, size, &(dwt_encode_options)DWT_ENCODE_DEFAULTS);
}

void dwt_tile_writer_options_init(dwt_tile_writer_options *options, size_t size)
{
    fill(options, size, &(dwt_tile_writer_options)DWT_TILE_WRITER_DEFAULTS);
}

void dwt_decode_options_init(dwt_decode_options *options, size_t size)
{
    fill(options, size, &(dwt_decode_options)DWT_DECODE_DEFAULTS);
}

void dwt_transcode_options_init(dwt_transcode_options *options, size_t size)
{
    fill(options, size, &(dwt_transcode_options)DWT_TRANSCODE_DEFAULTS);
}

void dwt_transform_init(dwt_transform *transform, size_t size)
{
    fill(transform, size, &(dwt_transform)DWT_TRANSFORM_DEFAULTS);
}
