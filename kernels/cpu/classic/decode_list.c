/*
 * A bundle takes about as long as its greatest block would in every lane, so like blocks go together, and a few odd
 * ones are better off alone. Costs are nanoseconds on a Zen 3 with AVX2, fitted to about 30% over photographs
 * and medical pictures, at all rates and block sizes. They change no result.
 */
#include "kernels/cpu/classic/decode_list.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/common/classic/decoding.h"
#include "kernels/cpu/classic/lanes/unstuff.h"

bool dwt_fits_a_lane(const dwt_listed_block *block)
{
    const dwt_block_samples *samples = &block->samples;
    const dwt_depth depth = dwt_depth_of(samples->planes, block->code.missing_planes, block->code.passes);
    return samples->width <= DWT_LANE_MOST_SIDE && samples->height <= DWT_LANE_MOST_SIDE && !samples->roi_shift &&
           depth.passes && depth.planes <= DWT_LANE_MOST_PLANES && depth.planes + depth.lowest <= DWT_LANE_MOST_BITS &&
           dwt_stream_room(&block->code) <= DWT_LANE_STREAM_BYTES;
}

static uint32_t area_of(const dwt_listed_block *block)
{
    return block->samples.width * block->samples.height;
}

static float cost_alone(const dwt_listed_block *block)
{
    return 73.0f * (float)block->code.length + (float)area_of(block) * (0.27f * (float)block->code.passes + 0.5f) + 400;
}

typedef struct bundle_size {
    uint32_t width, height, passes, length; /* the greatest of its blocks' */
    uint32_t all_samples, all_bytes;
} bundle_size;

static void add_block(bundle_size *size, const dwt_listed_block *block)
{
    size->width = DWT_MAX(size->width, block->samples.width);
    size->height = DWT_MAX(size->height, block->samples.height);
    size->passes = DWT_MAX(size->passes, block->code.passes);
    size->length = DWT_MAX(size->length, block->code.length);
    size->all_samples += area_of(block);
    size->all_bytes += block->code.length;
}

/*
 * Sparse blocks seldom have decisions at the same place, so steps grow with all their bytes, until most places of most
 * passes have one. The margin is for the fit's error, so that lanes are seldom the slower.
 */
static float cost_in_lanes(const bundle_size *size, float step_cost)
{
    const float margin = 1.15f;
    const float places = (float)(size->width * size->height * size->passes), wanted = 16.0f * (float)size->all_bytes;
    const float steps = 16 * places * wanted / (places + wanted) + 257.0f * (float)size->length;
    return margin * (step_cost * steps + 1.5f * (float)size->all_samples + 780.0f * (float)size->passes);
}

bool dwt_is_worth_listing(const dwt_listed_block *block)
{
    const float cost_of_listing = 1000;
    if (area_of(block) <= 16) /* a short cut for the least blocks, which never are */
        return false;
    bundle_size full = {0};
    add_block(&full, block);
    full.all_samples *= DWT_MOST_LANES;
    full.all_bytes *= DWT_MOST_LANES;
    return cost_alone(block) > cost_of_listing + cost_in_lanes(&full, 1) / DWT_MOST_LANES && dwt_fits_a_lane(block);
}

/* Of the keys that were tried, this one leaves the fewest steps. */
static uint64_t key_of(const dwt_listed_block *block)
{
    const uint64_t size_class = (area_of(block) > 256) + (area_of(block) > 1024);
    return (uint64_t)block->samples.style << 48 | size_class << 40 | (uint64_t)block->code.passes << 32 |
           block->code.length;
}

static int greatest_first(const void *a, const void *b)
{
    const uint64_t x = key_of(*(dwt_listed_block *const *)a), y = key_of(*(dwt_listed_block *const *)b);
    return (x < y) - (x > y);
}

/* The best bundle to start these blocks with. later[i] is the best that starts i blocks on. */
static dwt_bundle choose_bundle(const dwt_classic_coder *coder, dwt_listed_block *const *blocks, size_t left,
                                float most_cost, const dwt_bundle *later)
{
    const float alone = cost_alone(blocks[0]);
    dwt_bundle best = {blocks, NULL, 1, alone, alone + later[1].cost_onwards};
    bundle_size size = {0};
    for (unsigned count = 1; count <= DWT_MIN(left, coder->wide->decoder->lanes); count++) {
        const dwt_listed_block *block = blocks[count - 1];
        const dwt_lane_build *build = count <= coder->narrow->decoder->lanes ? coder->narrow : coder->wide;
        add_block(&size, block);
        const float cost = cost_in_lanes(&size, build->step_cost);
        if (cost > most_cost || block->samples.style != blocks[0]->samples.style)
            break;
        if (cost + later[count].cost_onwards < best.cost_onwards)
            best = (dwt_bundle){blocks, build, count, cost, cost + later[count].cost_onwards};
    }
    return best;
}

/* The least work in all, with no bundle of several blocks that costs more than `most_cost`. */
static size_t cut_list(const dwt_classic_coder *coder, dwt_listed_block *const *blocks, size_t count, float most_cost,
                       dwt_bundle *bundles)
{
    bundles[count] = (dwt_bundle){0};
    for (size_t i = count; i-- > 0;)
        bundles[i] = choose_bundle(coder, blocks + i, count - i, most_cost, bundles + i);
    size_t made = 0;
    for (size_t i = 0; i < count; i += bundles[made++].count)
        bundles[made] = bundles[i];
    return made;
}

static float longest_cost(const dwt_bundle *bundles, size_t count)
{
    float longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = DWT_MAX(longest, bundles[i].cost);
    return longest;
}

size_t dwt_make_bundles(const dwt_classic_coder *coder, dwt_listed_block **blocks, size_t count, unsigned threads,
                        dwt_bundle *bundles)
{
    qsort(blocks, count, sizeof(dwt_listed_block *), greatest_first);
    size_t made = cut_list(coder, blocks, count, INFINITY, bundles);

    /* One long bundle would keep the other threads waiting, so the limit falls for as long as that ends the list
     * sooner. */
    float limit = INFINITY, longest = longest_cost(bundles, made);
    while (threads > 1 && longest > bundles->cost_onwards / (float)threads) {
        const float time = longest, lower = 0.7f * longest;
        made = cut_list(coder, blocks, count, lower, bundles);
        longest = longest_cost(bundles, made);
        if (DWT_MAX(longest, bundles->cost_onwards / (float)threads) >= time)
            return cut_list(coder, blocks, count, limit, bundles);
        limit = lower;
    }
    return made;
}

void dwt_decode_bundle(const dwt_classic_coder *coder, const dwt_bundle *bundle, void *room, dwt_scratch scratch)
{
    if (bundle->build)
        bundle->build->decoder->decode(bundle->blocks, bundle->count, room, scratch);
    /* Only the scalar decoder knows when a wrong segmentation symbol is to be forgiven. */
    for (unsigned i = 0; i < bundle->count; i++) {
        dwt_listed_block *block = bundle->blocks[i];
        if (!bundle->build || !block->is_valid)
            block->is_valid = coder->decode(&block->code, &block->samples, scratch);
    }
}
