/* The layout of a caller's image. */
#include "lib/schedule/image.h"
#include "lib/base/sized.h"

size_t dwt_sample_size(dwt_sample_type type)
{
    return (unsigned)type <= DWT_SAMPLE_F16 ? dwt_sample_bytes(type) : 0;
}

dwt_sample_type dwt_sample_type_for(uint32_t bits, bool is_signed)
{
    return dwt_type_for(bits, is_signed);
}

dwt_plane dwt_image_plane(const dwt_image *image, uint32_t index)
{
    dwt_image copy = DWT_IMAGE_DEFAULTS;
    dwt_diag ignored = {0};
    if (dwt_copy_in(&copy, image, "dwt_image", &ignored) != DWT_OK || index >= copy.components)
        return (dwt_plane){0};
    return dwt_plane_of(&copy, index);
}
