#include "lib/plan/reach.h"

#include "kernels/common/quantiser.h"

bool dwt_find_reach(dwt_block *block, unsigned planes, dwt_reach *reach)
{
    if (!block->passes || block->damaged)
        return false;
    /* The mid-point bit needs a plane too. */
    if (planes >= DWT_MAX_PLANES) {
        block->inexact = true;
        return false;
    }
    /* As in decoding, a classic block with no plane to code is blank, and an HT one invalid. */
    if (block->missing_planes >= planes) {
        *block = (dwt_block){.damaged = block->is_ht};
        return false;
    }
    const unsigned first = planes - 1 - block->missing_planes;
    block->passes = (uint8_t)DWT_MIN(block->passes, block->is_ht && first ? 3 : 3 * first + 1);
    const unsigned later = block->is_ht && !block->refinement_length ? 0 : block->passes - 1u;
    *reach = (dwt_reach){(uint8_t)(first - later / 3), (uint8_t)(later % 3)};
    return true;
}

unsigned dwt_passes_within(dwt_reach reach, unsigned passes)
{
    const unsigned below = 3u * reach.plane - reach.more_passes;
    return passes > below ? passes - below : 0;
}
