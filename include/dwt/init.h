/*
 * The DWT_*_DEFAULTS as functions, for languages that cannot use C's macros. `size` is that of the caller's struct,
 * and becomes its struct_size. Nothing past it is written.
 */
#ifndef DWT_INIT_H
#define DWT_INIT_H

#include "dwt/file.h"
#include "dwt/tile_writer.h"
#include "dwt/transcode.h"
#include "dwt/transform.h"

#ifdef __cplusplus
extern "C" {
#endif

DWT_API void dwt_context_options_init(dwt_context_options *options, size_t size);
DWT_API void dwt_device_info_init(dwt_device_info *info, size_t size);
DWT_API void dwt_result_init(dwt_result *result, size_t size);
DWT_API void dwt_image_init(dwt_image *image, size_t size);
DWT_API void dwt_metadata_init(dwt_metadata *metadata, size_t size);
DWT_API void dwt_input_init(dwt_input *input, size_t size);
DWT_API void dwt_output_init(dwt_output *output, size_t size);
DWT_API void dwt_info_init(dwt_info *info, size_t size);
DWT_API void dwt_file_options_init(dwt_file_options *options, size_t size);
DWT_API void dwt_encode_options_init(dwt_encode_options *options, size_t size);
DWT_API void dwt_tile_writer_options_init(dwt_tile_writer_options *options, size_t size);
DWT_API void dwt_decode_options_init(dwt_decode_options *options, size_t size);
DWT_API void dwt_transcode_options_init(dwt_transcode_options *options, size_t size);
DWT_API void dwt_transform_init(dwt_transform *transform, size_t size);

#ifdef __cplusplus
}
#endif

#endif
