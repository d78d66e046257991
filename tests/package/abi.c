/*
 * What programs built against a released libdwt rely on: values, layouts on 64-bit systems, and exported functions.
 * Lines are added here, and never changed or removed. A struct's new field must start at or past the size pinned here,
 * since an older program leaves anything in the padding at its end.
 */
#include <stdlib.h>

#include "dwt/dwt.h"

#define PIN(fact) _Static_assert(fact, #fact)
#define PIN_LAYOUT(fact) _Static_assert(sizeof(void *) != 8 || (fact), #fact)
#define FIXED(type, size) PIN_LAYOUT(sizeof(type) == (size))
#define MAY_GROW(type, size) PIN_LAYOUT(sizeof(type) >= (size))
#define FIELD(type, name, offset, size)                                                                                \
    PIN_LAYOUT(offsetof(type, name) == (offset) && sizeof(__typeof__(((type *)0)->name)) == (size))
#define HAS_TYPE(value, type) __builtin_types_compatible_p(__typeof__(value), type)
#define FUNCTION(name, result, ...) _Generic(&(name), result(*)(__VA_ARGS__) : (void (*)(void))(name))

PIN(DWT_OK == 0 && DWT_ERROR_INVALID_ARGUMENT == 1 && DWT_ERROR_CORRUPT == 2 && DWT_ERROR_TRUNCATED == 3 &&
    DWT_ERROR_UNSUPPORTED == 4 && DWT_ERROR_LIMIT == 5 && DWT_ERROR_OUT_OF_MEMORY == 6 &&
    DWT_ERROR_OUTPUT_TOO_SMALL == 7 && DWT_ERROR_SAMPLE_RANGE == 8 && DWT_ERROR_IO == 9 && DWT_ERROR_NO_DEVICE == 10 &&
    DWT_ERROR_DEVICE == 11 && DWT_ERROR_TARGET == 12);
PIN(DWT_BACKEND_AUTO == 0 && DWT_BACKEND_CPU == 1 && DWT_BACKEND_CUDA == 2);
PIN(DWT_MEMORY_HOST == 0 && DWT_MEMORY_DEVICE == 1);
PIN(DWT_MESSAGE_ERROR == 0 && DWT_MESSAGE_WARNING == 1 && DWT_MESSAGE_VERBOSE == 2);
PIN(DWT_STAGE_FORMAT == 0 && DWT_STAGE_UPLOAD == 1 && DWT_STAGE_WAVELET == 2 && DWT_STAGE_BLOCKS == 3 &&
    DWT_STAGE_DOWNLOAD == 4);
PIN(DWT_WAVELET_53 == 0 && DWT_WAVELET_97 == 1);
PIN(DWT_BAND_LL == 0 && DWT_BAND_HL == 1 && DWT_BAND_LH == 2 && DWT_BAND_HH == 3);
PIN(DWT_CODER_HT == 0 && DWT_CODER_CLASSIC == 1 && DWT_CODER_MIXED == 2);
PIN(DWT_CONTAINER_BOXES == 0 && DWT_CONTAINER_BARE == 1);
PIN(DWT_ORDER_LRCP == 0 && DWT_ORDER_RLCP == 1 && DWT_ORDER_RPCL == 2 && DWT_ORDER_PCRL == 3 && DWT_ORDER_CPRL == 4);
PIN(DWT_STYLE_BYPASS == 0x01 && DWT_STYLE_RESET == 0x02 && DWT_STYLE_TERMALL == 0x04 && DWT_STYLE_CAUSAL == 0x08 &&
    DWT_STYLE_PTERM == 0x10 && DWT_STYLE_SEGSYM == 0x20);
PIN(DWT_MARKERS_SOP == 0x01 && DWT_MARKERS_EPH == 0x02 && DWT_MARKERS_PLT == 0x04 && DWT_MARKERS_TLM == 0x08);
PIN(DWT_SAMPLE_U8 == 0 && DWT_SAMPLE_S8 == 1 && DWT_SAMPLE_U16 == 2 && DWT_SAMPLE_S16 == 3 && DWT_SAMPLE_U32 == 4 &&
    DWT_SAMPLE_S32 == 5 && DWT_SAMPLE_F32 == 6 && DWT_SAMPLE_F16 == 7);
PIN(DWT_COLOUR_UNKNOWN == 0 && DWT_COLOUR_GREY == 1 && DWT_COLOUR_RGB == 2 && DWT_COLOUR_YCC == 3 &&
    DWT_COLOUR_CMYK == 4 && DWT_COLOUR_LAB == 5);
PIN(DWT_ALPHA_NONE == 0 && DWT_ALPHA_STRAIGHT == 1 && DWT_ALPHA_PREMULTIPLIED == 2);
PIN(DWT_SWITCH_AUTO == 0 && DWT_SWITCH_ON == 1 && DWT_SWITCH_OFF == 2);
PIN(DWT_TILE_PARTS_NONE == 0 && DWT_TILE_PARTS_BY_RESOLUTION == 1);
PIN(DWT_RENDER_PICTURE == 0 && DWT_RENDER_COMPONENTS == 1 && DWT_RENDER_GREY == 2 && DWT_RENDER_RGB == 3);
PIN(DWT_MAX_LEVELS == 32 && DWT_MAX_BITS >= 32 && DWT_MAX_COMPONENTS >= 16384);

MAY_GROW(dwt_context_options, 72);
FIELD(dwt_context_options, struct_size, 0, 8);
FIELD(dwt_context_options, backend, 8, 4);
FIELD(dwt_context_options, device, 12, 4);
FIELD(dwt_context_options, threads, 16, 4);
FIELD(dwt_context_options, time_stages, 20, 1);
FIELD(dwt_context_options, max_pixels, 24, 8);
FIELD(dwt_context_options, max_memory, 32, 8);
FIELD(dwt_context_options, expected_samples, 40, 8);
FIELD(dwt_context_options, on_message, 48, 8);
FIELD(dwt_context_options, on_progress, 56, 8);
FIELD(dwt_context_options, user, 64, 8);

MAY_GROW(dwt_device_info, 280);
FIELD(dwt_device_info, struct_size, 0, 8);
FIELD(dwt_device_info, name, 8, 256);
FIELD(dwt_device_info, memory, 264, 8);
FIELD(dwt_device_info, processors, 272, 4);
FIELD(dwt_device_info, capability, 276, 4);

FIXED(dwt_extent, 8);
FIELD(dwt_extent, width, 0, 4);
FIELD(dwt_extent, height, 4, 4);

FIXED(dwt_region, 16);
FIELD(dwt_region, x, 0, 4);
FIELD(dwt_region, y, 4, 4);
FIELD(dwt_region, width, 8, 4);
FIELD(dwt_region, height, 12, 4);

FIXED(dwt_plane, 48);
FIELD(dwt_plane, data, 0, 8);
FIELD(dwt_plane, sample_stride, 8, 8);
FIELD(dwt_plane, row_stride, 16, 8);
FIELD(dwt_plane, width, 24, 4);
FIELD(dwt_plane, height, 28, 4);
FIELD(dwt_plane, dx, 32, 4);
FIELD(dwt_plane, dy, 36, 4);
FIELD(dwt_plane, type, 40, 4);
FIELD(dwt_plane, bits, 44, 4);

MAY_GROW(dwt_image, 96);
FIELD(dwt_image, struct_size, 0, 8);
FIELD(dwt_image, width, 8, 4);
FIELD(dwt_image, height, 12, 4);
FIELD(dwt_image, components, 16, 4);
FIELD(dwt_image, type, 20, 4);
FIELD(dwt_image, bits, 24, 4);
FIELD(dwt_image, colour, 28, 4);
FIELD(dwt_image, alpha, 32, 4);
FIELD(dwt_image, memory, 36, 4);
FIELD(dwt_image, data, 40, 8);
FIELD(dwt_image, component_stride, 48, 8);
FIELD(dwt_image, pixel_stride, 56, 8);
FIELD(dwt_image, row_stride, 64, 8);
FIELD(dwt_image, planes, 72, 8);
FIELD(dwt_image, on_rows, 80, 8);
FIELD(dwt_image, user, 88, 8);

FIXED(dwt_bytes, 16);
FIELD(dwt_bytes, data, 0, 8);
FIELD(dwt_bytes, size, 8, 8);

FIXED(dwt_metadata_box, 24);
FIELD(dwt_metadata_box, type, 0, 4);
FIELD(dwt_metadata_box, contents, 8, 16);

MAY_GROW(dwt_metadata, 104);
FIELD(dwt_metadata, struct_size, 0, 8);
FIELD(dwt_metadata, icc_profile, 8, 16);
FIELD(dwt_metadata, x_resolution, 24, 8);
FIELD(dwt_metadata, y_resolution, 32, 8);
FIELD(dwt_metadata, xmp, 40, 16);
FIELD(dwt_metadata, exif, 56, 16);
FIELD(dwt_metadata, geotiff, 72, 16);
FIELD(dwt_metadata, boxes, 88, 8);
FIELD(dwt_metadata, box_count, 96, 8);

MAY_GROW(dwt_output, 48);
FIELD(dwt_output, struct_size, 0, 8);
FIELD(dwt_output, data, 8, 8);
FIELD(dwt_output, capacity, 16, 8);
FIELD(dwt_output, write_at, 24, 8);
FIELD(dwt_output, user, 32, 8);
FIELD(dwt_output, size, 40, 8);

MAY_GROW(dwt_encode_options, 384);
FIELD(dwt_encode_options, struct_size, 0, 8);
FIELD(dwt_encode_options, coder, 8, 4);
FIELD(dwt_encode_options, container, 12, 4);
FIELD(dwt_encode_options, quality, 16, 8);
FIELD(dwt_encode_options, step, 24, 8);
FIELD(dwt_encode_options, max_bytes, 32, 8);
FIELD(dwt_encode_options, bits_per_pixel, 40, 8);
FIELD(dwt_encode_options, ratio, 48, 8);
FIELD(dwt_encode_options, psnr, 56, 8);
FIELD(dwt_encode_options, levels, 64, 4);
FIELD(dwt_encode_options, block, 68, 8);
FIELD(dwt_encode_options, tile, 76, 8);
FIELD(dwt_encode_options, precincts, 84, 264);
FIELD(dwt_encode_options, order, 348, 4);
FIELD(dwt_encode_options, colour_transform, 352, 4);
FIELD(dwt_encode_options, markers, 356, 4);
FIELD(dwt_encode_options, tile_parts, 360, 4);
FIELD(dwt_encode_options, style, 364, 4);
FIELD(dwt_encode_options, layers, 368, 4);
FIELD(dwt_encode_options, metadata, 376, 8);

FIXED(dwt_encode_item, 32);
FIELD(dwt_encode_item, image, 0, 8);
FIELD(dwt_encode_item, options, 8, 8);
FIELD(dwt_encode_item, output, 16, 8);
FIELD(dwt_encode_item, status, 24, 4);

MAY_GROW(dwt_input, 40);
FIELD(dwt_input, struct_size, 0, 8);
FIELD(dwt_input, data, 8, 8);
FIELD(dwt_input, size, 16, 8);
FIELD(dwt_input, read_at, 24, 8);
FIELD(dwt_input, user, 32, 8);

MAY_GROW(dwt_component_info, 336);
FIELD(dwt_component_info, width, 0, 4);
FIELD(dwt_component_info, height, 4, 4);
FIELD(dwt_component_info, dx, 8, 4);
FIELD(dwt_component_info, dy, 12, 4);
FIELD(dwt_component_info, bits, 16, 4);
FIELD(dwt_component_info, is_signed, 20, 1);
FIELD(dwt_component_info, coder, 24, 4);
FIELD(dwt_component_info, wavelet, 28, 4);
FIELD(dwt_component_info, levels, 32, 4);
FIELD(dwt_component_info, block, 36, 8);
FIELD(dwt_component_info, precincts, 44, 264);
FIELD(dwt_component_info, style, 308, 4);
FIELD(dwt_component_info, guard_bits, 312, 4);
FIELD(dwt_component_info, derived_steps, 316, 1);
FIELD(dwt_component_info, step, 320, 8);
FIELD(dwt_component_info, roi_shift, 328, 4);
FIELD(dwt_component_info, is_float, 332, 1);

MAY_GROW(dwt_info, 120);
FIELD(dwt_info, struct_size, 0, 8);
FIELD(dwt_info, width, 8, 4);
FIELD(dwt_info, height, 12, 4);
FIELD(dwt_info, components, 16, 4);
FIELD(dwt_info, x_offset, 20, 4);
FIELD(dwt_info, y_offset, 24, 4);
FIELD(dwt_info, container, 28, 4);
FIELD(dwt_info, brand, 32, 5);
FIELD(dwt_info, colour, 40, 4);
FIELD(dwt_info, alpha, 44, 4);
FIELD(dwt_info, palette_entries, 48, 4);
FIELD(dwt_info, icc_profile_size, 52, 4);
FIELD(dwt_info, profile, 56, 4);
FIELD(dwt_info, tile, 60, 8);
FIELD(dwt_info, tile_x_offset, 68, 4);
FIELD(dwt_info, tile_y_offset, 72, 4);
FIELD(dwt_info, tiles_across, 76, 4);
FIELD(dwt_info, tiles_down, 80, 4);
FIELD(dwt_info, tile_parts, 84, 4);
FIELD(dwt_info, order, 88, 4);
FIELD(dwt_info, order_changes, 92, 4);
FIELD(dwt_info, layers, 96, 4);
FIELD(dwt_info, colour_transform, 100, 1);
FIELD(dwt_info, packed_headers, 101, 1);
FIELD(dwt_info, tiles_differ, 102, 1);
FIELD(dwt_info, markers, 104, 4);
FIELD(dwt_info, details, 112, 8);

MAY_GROW(dwt_decode_options, 56);
FIELD(dwt_decode_options, struct_size, 0, 8);
FIELD(dwt_decode_options, render, 8, 4);
FIELD(dwt_decode_options, reduce, 12, 4);
FIELD(dwt_decode_options, region, 16, 16);
FIELD(dwt_decode_options, layers, 32, 4);
FIELD(dwt_decode_options, component_count, 36, 4);
FIELD(dwt_decode_options, components, 40, 8);
FIELD(dwt_decode_options, partial, 48, 1);

FIXED(dwt_decode_item, 32);
FIELD(dwt_decode_item, input, 0, 8);
FIELD(dwt_decode_item, options, 8, 8);
FIELD(dwt_decode_item, image, 16, 8);
FIELD(dwt_decode_item, status, 24, 4);

MAY_GROW(dwt_transcode_options, 24);
FIELD(dwt_transcode_options, struct_size, 0, 8);
FIELD(dwt_transcode_options, coder, 8, 4);
FIELD(dwt_transcode_options, container, 12, 4);
FIELD(dwt_transcode_options, strip, 16, 1);

FIXED(dwt_strides, 16);
FIELD(dwt_strides, row, 0, 8);
FIELD(dwt_strides, plane, 8, 8);

MAY_GROW(dwt_transform, 64);
FIELD(dwt_transform, struct_size, 0, 8);
FIELD(dwt_transform, wavelet, 8, 4);
FIELD(dwt_transform, levels, 12, 4);
FIELD(dwt_transform, width, 16, 4);
FIELD(dwt_transform, height, 20, 4);
FIELD(dwt_transform, planes, 24, 4);
FIELD(dwt_transform, memory, 28, 4);
FIELD(dwt_transform, source, 32, 16);
FIELD(dwt_transform, target, 48, 16);

/* Added in 1.1. */
PIN(DWT_ERROR_NO_DATA == 13 && DWT_RENDER_AS_CODED == 4);
PIN(DWT_NO_DATA_UNSTATED == 0 && DWT_NO_DATA_KEEP == 1 && DWT_NO_DATA_BLEND == 2);

FIXED(dwt_no_data, 8);
FIELD(dwt_no_data, rule, 0, 4);
FIELD(dwt_no_data, value, 4, 4);

FIXED(dwt_range, 8);
FIELD(dwt_range, least, 0, 4);
FIELD(dwt_range, most, 4, 4);

FIXED(dwt_palette, 24);
FIELD(dwt_palette, entries, 0, 4);
FIELD(dwt_palette, columns, 4, 4);
FIELD(dwt_palette, bits, 8, 4);
FIELD(dwt_palette, values, 16, 8);

FIXED(dwt_comment, 24);
FIELD(dwt_comment, contents, 0, 16);
FIELD(dwt_comment, is_binary, 16, 1);

MAY_GROW(dwt_image, 112);
FIELD(dwt_image, palette, 96, 8);
FIELD(dwt_image, maximum, 104, 4);

MAY_GROW(dwt_metadata, 120);
FIELD(dwt_metadata, comments, 104, 8);
FIELD(dwt_metadata, comment_count, 112, 8);

MAY_GROW(dwt_encode_options, 400);
FIELD(dwt_encode_options, ranges, 384, 8);
FIELD(dwt_encode_options, no_data, 392, 8);

MAY_GROW(dwt_input, 56);
FIELD(dwt_input, pages, 40, 8);
FIELD(dwt_input, page, 48, 4);

MAY_GROW(dwt_info, 136);
FIELD(dwt_info, is_cut, 120, 1);
FIELD(dwt_info, lacks_tiles, 121, 1);
FIELD(dwt_info, colour_primaries, 122, 1);
FIELD(dwt_info, transfer_function, 123, 1);
FIELD(dwt_info, colour_space, 124, 4);
FIELD(dwt_info, no_data, 128, 8);

MAY_GROW(dwt_decode_options, 80);
FIELD(dwt_decode_options, no_data, 56, 8);
FIELD(dwt_decode_options, assume_colour, 64, 4);
FIELD(dwt_decode_options, colour, 68, 4);
FIELD(dwt_decode_options, straighten_alpha, 72, 1);
FIELD(dwt_decode_options, bits, 76, 4);

MAY_GROW(dwt_transcode_options, 32);
FIELD(dwt_transcode_options, metadata, 24, 8);

FIXED(dwt_transcode_item, 32);
FIELD(dwt_transcode_item, input, 0, 8);
FIELD(dwt_transcode_item, options, 8, 8);
FIELD(dwt_transcode_item, output, 16, 8);
FIELD(dwt_transcode_item, status, 24, 4);

PIN(DWT_ERROR_CANCELLED == 14 && DWT_LIMIT_NONE == 0 && DWT_LIMIT_PIXELS == 1 && DWT_LIMIT_MEMORY == 2);

MAY_GROW(dwt_context_options, 80);
FIELD(dwt_context_options, pool, 72, 8);

MAY_GROW(dwt_input, 72);
FIELD(dwt_input, file, 56, 8);
FIELD(dwt_input, memory, 64, 4);

MAY_GROW(dwt_output, 56);
FIELD(dwt_output, memory, 48, 4);

MAY_GROW(dwt_result, 64);
FIELD(dwt_result, struct_size, 0, 8);
FIELD(dwt_result, status, 8, 4);
FIELD(dwt_result, limit, 12, 4);
FIELD(dwt_result, limit_value, 16, 8);
FIELD(dwt_result, message, 24, 8);
FIELD(dwt_result, has_position, 32, 1);
FIELD(dwt_result, position, 40, 8);
FIELD(dwt_result, damaged_blocks, 48, 8);
FIELD(dwt_result, lacks_data, 56, 1);

PIN(DWT_TILE_PARTS_BY_LAYER == 2 && DWT_TILE_PARTS_BY_COMPONENT == 3 && DWT_MAX_LAYERS == 32);
PIN(DWT_USE_EITHER == 0 && DWT_USE_53 == 1 && DWT_USE_97 == 2);
PIN(DWT_WEIGHTING_AUTO == 0 && DWT_WEIGHTING_FLAT == 1 && DWT_WEIGHTING_VISUAL == 2);
PIN(DWT_TARGET_BYTES == 1 && DWT_TARGET_BITS_PER_PIXEL == 2 && DWT_TARGET_RATIO == 3 && DWT_TARGET_PSNR == 4);
PIN(DWT_PROFILE_NDNP == 1 && DWT_PROFILE_CINEMA_2K == 2 && DWT_PROFILE_CINEMA_4K == 3 && DWT_PROFILE_IMF == 4);
PIN(DWT_TARGET_NONE == 0 && DWT_PROFILE_NONE == 0 && (int)DWT_LOSSLESS == 0);

FIXED(dwt_point, 8);
FIELD(dwt_point, x, 0, 4);
FIELD(dwt_point, y, 4, 4);

MAY_GROW(dwt_encode_options, 704);
FIELD(dwt_encode_options, layer_targets, 400, 256);
FIELD(dwt_encode_options, layer_unit, 656, 4);
FIELD(dwt_encode_options, wavelet, 660, 4);
FIELD(dwt_encode_options, weighting, 664, 4);
FIELD(dwt_encode_options, guard_bits, 668, 4);
FIELD(dwt_encode_options, offset, 672, 8);
FIELD(dwt_encode_options, tile_offset, 680, 8);
FIELD(dwt_encode_options, profile, 688, 4);
FIELD(dwt_encode_options, needs_plain_icc, 692, 1);
FIELD(dwt_encode_options, fps, 696, 8);

MAY_GROW(dwt_file_options, 24);
FIELD(dwt_file_options, struct_size, 0, 8);
FIELD(dwt_file_options, max_index_memory, 8, 8);
FIELD(dwt_file_options, partial, 16, 1);
FIELD(dwt_file_options, copy_to_device, 17, 1);
FIELD(dwt_file_options, may_be_cut, 18, 1);
FIELD(dwt_file_options, reads_on_caller, 19, 1);

MAY_GROW(dwt_decode_options, 88);
FIELD(dwt_decode_options, keeps_colour_transform, 80, 1);
FIELD(dwt_decode_options, ignores_maximum, 81, 1);

PIN(DWT_TILE_PARTS_BY_LAYER_AND_RESOLUTION == 4 && DWT_TILE_PARTS_BY_ALL_THREE == 5);

FIXED(dwt_tile_part_info, 24);
FIELD(dwt_tile_part_info, start, 0, 8);
FIELD(dwt_tile_part_info, end, 8, 8);
FIELD(dwt_tile_part_info, tile, 16, 4);
FIELD(dwt_tile_part_info, is_unfinished, 20, 1);

FIXED(dwt_channel_source, 24);
FIELD(dwt_channel_source, component, 0, 4);
FIELD(dwt_channel_source, bits, 4, 4);
FIELD(dwt_channel_source, is_signed, 8, 1);
FIELD(dwt_channel_source, palette, 16, 8);

FIXED(dwt_channel_definition, 6);
FIELD(dwt_channel_definition, channel, 0, 2);
FIELD(dwt_channel_definition, type, 2, 2);
FIELD(dwt_channel_definition, association, 4, 2);

FIXED(dwt_stated_step, 4);
FIELD(dwt_stated_step, exponent, 0, 2);
FIELD(dwt_stated_step, mantissa, 2, 2);

MAY_GROW(dwt_header, 112);
FIELD(dwt_header, info, 0, 8);
FIELD(dwt_header, start, 8, 8);
FIELD(dwt_header, end, 16, 8);
FIELD(dwt_header, icc_profile, 24, 16);
FIELD(dwt_header, colour_space, 40, 4);
FIELD(dwt_header, colour_parameters, 48, 16);
FIELD(dwt_header, has_mapping, 64, 1);
FIELD(dwt_header, channel_count, 68, 4);
FIELD(dwt_header, channels, 72, 8);
FIELD(dwt_header, definition_count, 80, 4);
FIELD(dwt_header, definitions, 88, 8);
FIELD(dwt_header, steps, 96, 8);
FIELD(dwt_header, boxed_size, 104, 8);

MAY_GROW(dwt_tile_writer_options, 48);
FIELD(dwt_tile_writer_options, struct_size, 0, 8);
FIELD(dwt_tile_writer_options, write_at, 8, 8);
FIELD(dwt_tile_writer_options, user, 16, 8);
FIELD(dwt_tile_writer_options, rsiz, 24, 4);
FIELD(dwt_tile_writer_options, defines_channels, 28, 1);
FIELD(dwt_tile_writer_options, definition_count, 32, 4);
FIELD(dwt_tile_writer_options, definitions, 40, 8);

PIN(HAS_TYPE((dwt_message_callback)NULL, void (*)(void *, dwt_message_level, const char *)));
PIN(HAS_TYPE((dwt_progress_callback)NULL, void (*)(void *, double)));
PIN(HAS_TYPE((dwt_rows_callback)NULL, bool (*)(void *, uint32_t, uint32_t, void *)));
PIN(HAS_TYPE((dwt_write_callback)NULL, bool (*)(void *, uint64_t, const void *, size_t)));
PIN(HAS_TYPE((dwt_read_callback)NULL, bool (*)(void *, uint64_t, void *, size_t)));

static void (*volatile const functions[])(void) = {
    FUNCTION(dwt_version, const char *, void),
    FUNCTION(dwt_status_name, const char *, dwt_status),
    FUNCTION(dwt_context_create, dwt_status, const dwt_context_options *, dwt_context **),
    FUNCTION(dwt_context_destroy, void, dwt_context *),
    FUNCTION(dwt_context_error, const char *, const dwt_context *),
    FUNCTION(dwt_context_item_error, const char *, const dwt_context *, size_t),
    FUNCTION(dwt_context_set_stream, void, dwt_context *, void *),
    FUNCTION(dwt_context_backend, dwt_backend, const dwt_context *),
    FUNCTION(dwt_context_stage_seconds, double, const dwt_context *, dwt_stage),
    FUNCTION(dwt_count_devices, dwt_status, dwt_context *, dwt_backend, uint32_t *),
    FUNCTION(dwt_describe_device, dwt_status, dwt_context *, dwt_backend, uint32_t, dwt_device_info *),
    FUNCTION(dwt_allocate, dwt_status, dwt_context *, dwt_memory, size_t, void **),
    FUNCTION(dwt_free, void, dwt_context *, void *),
    FUNCTION(dwt_sample_size, size_t, dwt_sample_type),
    FUNCTION(dwt_image_plane, dwt_plane, const dwt_image *, uint32_t),
    FUNCTION(dwt_image_allocate, dwt_status, dwt_context *, dwt_image *),
    FUNCTION(dwt_image_free, void, dwt_context *, dwt_image *),
    FUNCTION(dwt_use_profile, dwt_status, dwt_encode_options *, dwt_profile),
    FUNCTION(dwt_encode_check, dwt_status, dwt_context *, const dwt_encode_options *),
    FUNCTION(dwt_encode_bound, dwt_status, dwt_context *, const dwt_image *, const dwt_encode_options *, uint64_t *),
    FUNCTION(dwt_encode, dwt_status, dwt_context *, const dwt_image *, const dwt_encode_options *, dwt_output *),
    FUNCTION(dwt_encode_batch, dwt_status, dwt_context *, dwt_encode_item *, size_t),
    FUNCTION(dwt_recognise, bool, const void *, size_t),
    FUNCTION(dwt_read_info, dwt_status, dwt_context *, const dwt_input *, dwt_info *),
    FUNCTION(dwt_info_component, const dwt_component_info *, const dwt_info *, uint32_t),
    FUNCTION(dwt_read_metadata, dwt_status, dwt_context *, const dwt_input *, dwt_metadata *),
    FUNCTION(dwt_decode_layout, dwt_status, dwt_context *, const dwt_input *, const dwt_decode_options *, dwt_image *),
    FUNCTION(dwt_decode, dwt_status, dwt_context *, const dwt_input *, const dwt_decode_options *, const dwt_image *),
    FUNCTION(dwt_decode_batch, dwt_status, dwt_context *, dwt_decode_item *, size_t),
    FUNCTION(dwt_transcode, dwt_status, dwt_context *, const dwt_input *, const dwt_transcode_options *, dwt_output *),
    FUNCTION(dwt_forward, dwt_status, dwt_context *, const dwt_transform *, const void *, void *),
    FUNCTION(dwt_inverse, dwt_status, dwt_context *, const dwt_transform *, const void *, void *),
    FUNCTION(dwt_band_region, dwt_region, const dwt_transform *, uint32_t, dwt_orientation),
    FUNCTION(dwt_pages_find, dwt_status, dwt_context *, const dwt_input *, dwt_pages **),
    FUNCTION(dwt_pages_count, uint32_t, const dwt_pages *),
    FUNCTION(dwt_pages_free, void, dwt_pages *),
    FUNCTION(dwt_measure_ranges, dwt_status, dwt_context *, const dwt_image *, dwt_no_data, dwt_range *),
    FUNCTION(dwt_context_result, dwt_status, const dwt_context *, size_t, dwt_result *),
    FUNCTION(dwt_context_cancel, void, dwt_context *),
    FUNCTION(dwt_context_trim, void, dwt_context *),
    FUNCTION(dwt_pool_create, dwt_pool *, uint32_t),
    FUNCTION(dwt_pool_destroy, void, dwt_pool *),
    FUNCTION(dwt_file_open, dwt_status, dwt_context *, const dwt_input *, const dwt_file_options *, dwt_file **),
    FUNCTION(dwt_file_close, void, dwt_file *),
    FUNCTION(dwt_file_tile_part, bool, const dwt_file *, uint32_t, dwt_tile_part_info *),
    FUNCTION(dwt_header_read, dwt_status, dwt_context *, const dwt_input *, dwt_header **),
    FUNCTION(dwt_header_free, void, dwt_header *),
    FUNCTION(dwt_tile_writer_open, dwt_status, dwt_context *, const dwt_image *, const dwt_encode_options *,
             const dwt_tile_writer_options *, dwt_tile_writer **),
    FUNCTION(dwt_tile_writer_add, dwt_status, dwt_context *, dwt_tile_writer *, const dwt_image *, size_t),
    FUNCTION(dwt_tile_writer_free, void, dwt_tile_writer *),
    FUNCTION(dwt_tile_writer_options_init, void, dwt_tile_writer_options *, size_t),
    FUNCTION(dwt_context_options_init, void, dwt_context_options *, size_t),
    FUNCTION(dwt_device_info_init, void, dwt_device_info *, size_t),
    FUNCTION(dwt_result_init, void, dwt_result *, size_t),
    FUNCTION(dwt_image_init, void, dwt_image *, size_t),
    FUNCTION(dwt_metadata_init, void, dwt_metadata *, size_t),
    FUNCTION(dwt_input_init, void, dwt_input *, size_t),
    FUNCTION(dwt_output_init, void, dwt_output *, size_t),
    FUNCTION(dwt_info_init, void, dwt_info *, size_t),
    FUNCTION(dwt_file_options_init, void, dwt_file_options *, size_t),
    FUNCTION(dwt_encode_options_init, void, dwt_encode_options *, size_t),
    FUNCTION(dwt_decode_options_init, void, dwt_decode_options *, size_t),
    FUNCTION(dwt_transcode_options_init, void, dwt_transcode_options *, size_t),
    FUNCTION(dwt_transform_init, void, dwt_transform *, size_t),
    FUNCTION(dwt_decode_submit, dwt_status, dwt_context *, dwt_decode_item *, size_t, void *, dwt_ticket **),
    FUNCTION(dwt_ticket_done, bool, dwt_ticket *),
    FUNCTION(dwt_ticket_wait, dwt_status, dwt_ticket *),
    FUNCTION(dwt_ticket_result, dwt_status, dwt_ticket *, size_t, dwt_result *),
    FUNCTION(dwt_ticket_free, void, dwt_ticket *),
    FUNCTION(dwt_transcode_batch, dwt_status, dwt_context *, dwt_transcode_item *, size_t),
    FUNCTION(dwt_sample_type_for, dwt_sample_type, uint32_t, bool),
};

/* To start at all, this needs the shared library to have every function. */
int main(void)
{
    return functions[0] && strtol(dwt_version(), NULL, 10) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
