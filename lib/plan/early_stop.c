#include "lib/plan/early_stop.h"

#include <assert.h>
#include <math.h>

enum {
    /*
     * Kept beyond the depth at which equal cuts would just reach the target. On photographs, scans and
     * medical pictures from 0.1 to 4 bits a pixel, keeping all passes would gain at most 0.01 dB.
     */
    SPARE_PASSES = 2,
};

void dwt_add_pass_bytes(dwt_pass_bytes *bytes, const dwt_pass *passes, unsigned count, unsigned dropped)
{
    assert(count + dropped <= DWT_MAX_WRITTEN_PASSES);
    for (unsigned pass = 0; pass < count; pass++)
        bytes->followed_by[dropped + count - 1 - pass] += passes[pass].length - (pass ? passes[pass - 1].length : 0);
}

/* The most passes that every block can lose while this many bytes are left; 0 if there are not that many. */
static unsigned most_dropped_leaving(const dwt_pass_bytes *bytes, double least)
{
    unsigned dropped = DWT_COUNT(bytes->followed_by) - 1;
    for (uint64_t left = bytes->followed_by[dropped]; dropped > 0 && (double)left < least;
         left += bytes->followed_by[dropped])
        dropped--;
    return dropped;
}

unsigned dwt_passes_to_drop(const dwt_pass_bytes *bytes, double ceiling)
{
    const unsigned at_target = most_dropped_leaving(bytes, fmax(ceiling, 1));
    const unsigned with_headroom = most_dropped_leaving(bytes, dwt_pass_headroom * ceiling);
    return DWT_MIN(at_target - DWT_MIN(at_target, (unsigned)SPARE_PASSES), with_headroom);
}

void dwt_early_stop_report(dwt_early_stop *stop, uint64_t samples, const dwt_pass_bytes *bytes)
{
    stop->seen_samples += samples;
    for (size_t i = 0; i < DWT_COUNT(bytes->followed_by); i++)
        stop->seen_bytes.followed_by[i] += bytes->followed_by[i];
}

/*
 * If the rest of the picture were like the part seen, that part would get its share of the target. The rest may be
 * plainer, and too deep a stop costs a second run, so it is given the square root of its share: ten times as much for a
 * hundredth of the picture, and twice for a quarter.
 */
unsigned dwt_early_stop_guess(dwt_early_stop *stop)
{
    if (stop->is_settled)
        return stop->most_dropped;
    const double share = fmin((double)stop->seen_samples / (double)stop->samples, 1);
    const unsigned guess = dwt_passes_to_drop(&stop->seen_bytes, (double)stop->ceiling * sqrt(share));
    stop->most_dropped = DWT_MAX(stop->most_dropped, guess);
    return guess;
}
