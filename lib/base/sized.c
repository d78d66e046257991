#include "lib/base/sized.h"

#include <string.h>

dwt_status dwt_copy_in(void *ours, const void *callers, const char *name, dwt_diag *diag)
{
    if (!callers)
        return dwt_invalid(diag, "the %s is NULL", name);
    const size_t size = *(const size_t *)callers;
    if (size < sizeof size || size > *(size_t *)ours)
        return dwt_invalid(
            diag,
            "the %s has a struct_size of %zu: it did not start from its defaults, or needs a libdwt later "
            "than " DWT_VERSION,
            name, size);
    memcpy(ours, callers, size);
    return DWT_OK;
}

void dwt_copy_out(void *callers, const void *ours)
{
    const size_t size = *(size_t *)callers;
    memcpy((char *)callers + sizeof size, (const char *)ours + sizeof size, size - sizeof size);
}
