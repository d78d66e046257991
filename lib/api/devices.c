/* The devices that each back end has. */
#include "lib/api/context.h"
#include "lib/base/sized.h"

static dwt_status count_devices(dwt_backend backend, uint32_t *count, dwt_diag *diag)
{
    if (!count)
        return dwt_invalid(diag, "the count is NULL");
    *count = 0;
    const dwt_backend_ops *ops;
    DWT_TRY(dwt_find_backend(backend, &ops, diag));
    return ops->count_devices(count, diag);
}

dwt_status dwt_count_devices(dwt_context *context, dwt_backend backend, uint32_t *count)
{
    return DWT_CALL(context, count_devices(backend, count, &context->runtime.diag));
}

static dwt_status describe_device(dwt_backend backend, uint32_t index, dwt_device_info *callers, dwt_diag *diag)
{
    dwt_device_info info = DWT_DEVICE_INFO_DEFAULTS;
    const dwt_backend_ops *ops;
    uint32_t count;
    DWT_TRY(dwt_copy_in(&info, callers, "dwt_device_info", diag));
    DWT_TRY(dwt_find_backend(backend, &ops, diag));
    DWT_TRY(ops->count_devices(&count, diag));
    if (index >= count)
        return dwt_invalid(diag, "there is no device %u: the back end has %u", index, count);
    DWT_TRY(ops->describe_device(index, &info, diag));
    dwt_copy_out(callers, &info);
    return DWT_OK;
}

dwt_status dwt_describe_device(dwt_context *context, dwt_backend backend, uint32_t index, dwt_device_info *info)
{
    return DWT_CALL(context, describe_device(backend, index, info, &context->runtime.diag));
}
