/* The entry points that decode. */
#include "lib/decode/decode.h"
#include "lib/api/context.h"

dwt_status dwt_decode_batch(dwt_context *context, dwt_decode_item *items, size_t count)
{
    return DWT_CALL(context, !count   ? DWT_OK
                             : !items ? dwt_invalid(&context->runtime.diag, "the items are NULL")
                                      : dwt_decode_pictures(&context->scheduler, items, count, NULL));
}

dwt_status dwt_decode(dwt_context *context, const dwt_input *input, const dwt_decode_options *options,
                      const dwt_image *image)
{
    return dwt_decode_batch(context, &(dwt_decode_item){input, options, image, DWT_OK}, 1);
}
