#include "lib/encode/bound.h"

#include "kernels/common/classic/encode_sizes.h"
#include "kernels/common/ht/segment.h"
#include "kernels/common/quantiser.h"

/* Each stream's room is a rate and a constant, so a band needs no more than one large block and a constant for each. */
static uint64_t ht_band_bound(const dwt_band *band)
{
    const uint64_t blocks = dwt_rect_area(band->grid);
    /* Only the blocks at the band's edges can have an odd side. */
    const uint64_t quads = ((uint64_t)dwt_rect_width(band->area) / 2 + 2) * (dwt_rect_height(band->area) / 2 + 2) +
                           (band->block_width_log2 && band->block_height_log2 ? 0 : dwt_rect_area(band->area));
    const uint64_t least = DWT_HT_MAGSGN_ROOM(1, band->planes) + DWT_HT_VLC_ROOM(1) + DWT_HT_MEL_ROOM(1);
    const uint64_t extensions = band->planes > DWT_MAX_PLANES ? quads : 0; /* of U-VLC */
    return DWT_HT_MAGSGN_ROOM(dwt_rect_area(band->area), band->planes) + DWT_HT_VLC_ROOM(quads) + extensions +
           DWT_HT_MEL_ROOM(quads) + blocks * least;
}

static uint64_t band_bound(const dwt_band *band, dwt_coder coder)
{
    if (coder == DWT_CODER_HT)
        return ht_band_bound(band);
    return dwt_most_classic_bytes(dwt_rect_area(band->area), dwt_rect_area(band->grid), band->planes);
}

uint64_t dwt_block_bytes_bound(const dwt_plan *plan)
{
    uint64_t bytes = 0;
    for (uint32_t c = 0; c < plan->component_count; c++)
        for (uint32_t b = 0; b < plan->components[c].band_count; b++)
            bytes += band_bound(&plan->components[c].bands[b], plan->components[c].coding->coder);
    return bytes;
}
