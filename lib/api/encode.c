/* The entry points of dwt/encode.h and dwt/transcode.h. */
#include "lib/encode/encode.h"
#include "lib/api/context.h"
#include "lib/base/sized.h"
#include "lib/encode/options.h"
#include "lib/encode/profile.h"
#include "lib/encode/ranges.h"
#include "lib/encode/transcode.h"

dwt_status dwt_encode_batch(dwt_context *context, dwt_encode_item *items, size_t count)
{
    return DWT_CALL(context, !count   ? DWT_OK
                             : !items ? dwt_invalid(&context->runtime.diag, "the items are NULL")
                                      : dwt_encode_pictures(&context->scheduler, items, count));
}

dwt_status dwt_encode(dwt_context *context, const dwt_image *image, const dwt_encode_options *options,
                      dwt_output *output)
{
    return dwt_encode_batch(context, &(dwt_encode_item){image, options, output, DWT_OK}, 1);
}

dwt_status dwt_use_profile(dwt_encode_options *options, dwt_profile profile)
{
    dwt_encode_options copy = DWT_ENCODE_DEFAULTS;
    DWT_TRY(dwt_copy_in(&copy, options, "dwt_encode_options", &(dwt_diag){0}));
    if (options->struct_size <= offsetof(dwt_encode_options, profile) || !dwt_set_profile_options(&copy, profile))
        return DWT_ERROR_INVALID_ARGUMENT;
    dwt_copy_out(options, &copy);
    return DWT_OK;
}

dwt_status dwt_encode_check(dwt_context *context, const dwt_encode_options *options)
{
    dwt_encode_options copy;
    return DWT_CALL(context, dwt_copy_in_encode_options(&copy, options, &context->runtime.diag));
}

dwt_status dwt_encode_bound(dwt_context *context, const dwt_image *image, const dwt_encode_options *options,
                            uint64_t *size)
{
    return DWT_CALL(context, size ? dwt_bound_file(dwt_first_worker(context), image, options, size)
                                  : dwt_invalid(&context->runtime.diag, "the place for the size is NULL"));
}

dwt_status dwt_measure_ranges(dwt_context *context, const dwt_image *image, dwt_no_data no_data, dwt_range *ranges)
{
    return DWT_CALL(context, ranges ? dwt_measure_image(dwt_first_worker(context), image, no_data, ranges)
                                    : dwt_invalid(&context->runtime.diag, "the place for the ranges is NULL"));
}

dwt_status dwt_transcode_batch(dwt_context *context, dwt_transcode_item *items, size_t count)
{
    return DWT_CALL(context, !count   ? DWT_OK
                             : !items ? dwt_invalid(&context->runtime.diag, "the items are NULL")
                                      : dwt_transcode_pictures(&context->scheduler, items, count));
}

dwt_status dwt_transcode(dwt_context *context, const dwt_input *input, const dwt_transcode_options *options,
                         dwt_output *output)
{
    return dwt_transcode_batch(context, &(dwt_transcode_item){input, options, output, DWT_OK}, 1);
}
