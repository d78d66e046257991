#include "lib/openjp2/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ALIGNMENT = 64,
    HUGE_PAGE = 2 << 20,
};

void *opj_image_data_alloc(OPJ_SIZE_T size)
{
    /* Faults in small pages would take a tenth of a large decode's time. */
    const bool is_huge = size >= 4 * (size_t)HUGE_PAGE;
    void *memory;
    if (!size || posix_memalign(&memory, is_huge ? HUGE_PAGE : ALIGNMENT, size) != 0)
        return NULL;
    if (is_huge)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

void opj_image_data_free(void *ptr)
{
    free(ptr);
}

bool image_allocate_samples(opj_image_comp_t *component)
{
    const uint64_t count = MAX((uint64_t)component->w * component->h, 1);
    component->data = count <= PTRDIFF_MAX / sizeof(int32_t) ? opj_image_data_alloc(count * sizeof(int32_t)) : NULL;
    return component->data;
}

bool image_reset_components(opj_image_t *image, uint32_t count)
{
    for (uint32_t c = 0; image->comps && c < image->numcomps; c++) {
        free(image->comps[c].data);
        image->comps[c] = (opj_image_comp_t){0};
    }
    if (image->comps && count == image->numcomps)
        return true;
    free(image->comps);
    image->comps = count ? calloc(count, sizeof *image->comps) : NULL;
    image->numcomps = image->comps ? count : 0;
    return image->numcomps == count;
}

void image_set_area(opj_image_t *image, grid_rect area, uint32_t reduce)
{
    image->x0 = area.x0;
    image->y0 = area.y0;
    image->x1 = area.x1;
    image->y1 = area.y1;
    for (uint32_t c = 0; c < image->numcomps; c++) {
        opj_image_comp_t *component = &image->comps[c];
        const uint32_t dx = MAX(component->dx, 1), dy = MAX(component->dy, 1);
        const grid_rect samples = rect_samples(area, dx, dy, reduce);
        component->x0 = divide_up(area.x0, dx);
        component->y0 = divide_up(area.y0, dy);
        component->w = samples.x1 - samples.x0;
        component->h = samples.y1 - samples.y0;
        component->factor = reduce;
    }
}

void opj_image_destroy(opj_image_t *image)
{
    if (!image)
        return;
    image_reset_components(image, 0);
    free(image->icc_profile_buf);
    free(image);
}

opj_image_t *opj_image_tile_create(OPJ_UINT32 numcmpts, opj_image_cmptparm_t *cmptparms, OPJ_COLOR_SPACE clrspc)
{
    opj_image_t *image = numcmpts && cmptparms ? calloc(1, sizeof *image) : NULL;
    if (!image || !image_reset_components(image, numcmpts)) {
        free(image);
        return NULL;
    }
    image->color_space = clrspc;
    for (uint32_t c = 0; c < numcmpts; c++) {
        const opj_image_cmptparm_t *given = &cmptparms[c];
        image->comps[c] = (opj_image_comp_t){.dx = given->dx,
                                             .dy = given->dy,
                                             .w = given->w,
                                             .h = given->h,
                                             .x0 = given->x0,
                                             .y0 = given->y0,
                                             .prec = given->prec,
                                             .sgnd = given->sgnd};
    }
    return image;
}

opj_image_t *opj_image_create(OPJ_UINT32 numcmpts, opj_image_cmptparm_t *cmptparms, OPJ_COLOR_SPACE clrspc)
{
    opj_image_t *image = opj_image_tile_create(numcmpts, cmptparms, clrspc);
    for (uint32_t c = 0; image && c < numcmpts; c++) {
        opj_image_comp_t *component = &image->comps[c];
        if (!image_allocate_samples(component)) {
            opj_image_destroy(image);
            return NULL;
        }
        memset(component->data, 0, (size_t)component->w * component->h * sizeof(int32_t));
    }
    return image;
}
