#include "tests/unit/format/fixture.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/common/passes.h"
#include "lib/plan/steps.h"

static dwt_arena spec_arena;
static dwt_arena reading_arena = {.limit = 256 << 20};
static uint8_t *exact_copy; /* of the file being read, so that ASan sees any read past its end */

/* Check's own assertions write to a file each time that they pass, which is too slow for every block. */
#define require(condition) ((condition) ? (void)0 : ck_abort_msg("%s is false", #condition))

void *test_memory(size_t count, size_t size)
{
    void *memory = dwt_arena_take_zeroed(&spec_arena, count, size);
    require(memory);
    return memory;
}

uint32_t count_tiles(const test_file *file)
{
    return file->spec.frame.tiles_across * file->spec.frame.tiles_down;
}

void set_tiles(test_file *file, uint32_t width, uint32_t height)
{
    dwt_frame *frame = &file->spec.frame;
    frame->tile_width = width;
    frame->tile_height = height;
    frame->tiles_across = DIVANDRND(frame->area.x1 - frame->tile_x0, width);
    frame->tiles_down = DIVANDRND(frame->area.y1 - frame->tile_y0, height);
}

void set_precincts(test_file *file, unsigned size_log2)
{
    for (uint32_t c = 0; c < file->spec.frame.component_count; c++) {
        dwt_component_coding *coding = &file->spec.coding.components[c];
        memset(coding->precinct_width_log2, (int)size_log2, sizeof coding->precinct_width_log2);
        memset(coding->precinct_height_log2, (int)size_log2, sizeof coding->precinct_height_log2);
    }
}

test_file plain_spec(uint32_t width, uint32_t height, uint32_t components)
{
    dwt_arena_reset(&spec_arena);
    test_file file = {.spec = {
                          .container = DWT_CONTAINER_BARE,
                          .colour = DWT_COLOUR_GREY,
                          .frame = {.area = {0, 0, width, height},
                                    .component_count = components,
                                    .components = test_memory(components, sizeof(dwt_sampling))},
                          .coding = {.layers = 1, .components = test_memory(components, sizeof(dwt_component_coding))},
                      }};
    for (uint32_t c = 0; c < components; c++) {
        dwt_component_coding *coding = &file.spec.coding.components[c];
        file.spec.frame.components[c] = (dwt_sampling){.bits = 8, .dx = 1, .dy = 1};
        *coding = (dwt_component_coding){
            .coder = DWT_CODER_CLASSIC, .levels = 2, .block_width_log2 = 4, .block_height_log2 = 4};
        dwt_choose_lossless_steps(coding, 8);
    }
    set_tiles(&file, width, height);
    set_precincts(&file, DWT_NO_PRECINCTS_LOG2);
    return file;
}

static bool one_in(test_random *random, int32_t chances)
{
    return random_between(random, 1, chances) == 1;
}

static dwt_component_coding random_coding(test_random *random, unsigned bits)
{
    dwt_component_coding coding = {.coder = one_in(random, 2) ? DWT_CODER_HT : DWT_CODER_CLASSIC};
    coding.wavelet = (dwt_wavelet)random_between(random, 0, 1);
    coding.levels = random_between(random, 0, 4);
    coding.block_width_log2 = random_between(random, 2, 5);
    coding.block_height_log2 = random_between(random, 2, 5);
    coding.style = random_bits(random) & (coding.coder == DWT_CODER_HT ? DWT_STYLE_CAUSAL : 0x3F);
    const bool has_precincts = one_in(random, 2);
    for (unsigned r = 0; r <= coding.levels; r++) {
        coding.precinct_width_log2[r] = has_precincts ? random_between(random, r > 0, 6) : DWT_NO_PRECINCTS_LOG2;
        coding.precinct_height_log2[r] = has_precincts ? random_between(random, 2, 6) : DWT_NO_PRECINCTS_LOG2;
    }
    if (coding.wavelet == DWT_WAVELET_53)
        dwt_choose_lossless_steps(&coding, bits);
    else
        dwt_choose_lossy_steps(&coding, 1.0 / random_between(random, 10, 4000), NULL);
    coding.roi_shift = one_in(random, 8) ? 3 : 0;
    return coding;
}

/* Some that overlap anyhow, and one that takes whatever they have left. */
static void add_progressions(test_file *file)
{
    test_random *random = &file->random;
    dwt_tile_coding *coding = &file->spec.coding;
    const uint32_t components = file->spec.frame.component_count;
    coding->progression_count = random_between(random, 1, 4);
    coding->progressions = test_memory(coding->progression_count, sizeof(dwt_progression));
    for (uint32_t i = 0; i < coding->progression_count; i++) {
        dwt_progression *next = &coding->progressions[i];
        *next = (dwt_progression){(dwt_order)random_between(random, 0, 4), coding->layers, 0, 33, 0, components};
        if (i + 1 == coding->progression_count)
            break;
        next->layer_end = random_between(random, 1, 5);
        next->resolution_start = random_between(random, 0, 2);
        next->resolution_end = next->resolution_start + random_between(random, 1, 4);
        next->component_start = random_between(random, 0, 1);
        next->component_end = next->component_start + random_between(random, 1, 3);
    }
}

static void randomise_grid(test_file *file)
{
    test_random *random = &file->random;
    dwt_frame *frame = &file->spec.frame;
    if (one_in(random, 2)) {
        const uint32_t far = one_in(random, 4) ? UINT32_MAX - 200 : 0;
        frame->tile_x0 = far + random_between(random, 0, 40);
        frame->tile_y0 = far + random_between(random, 0, 40);
        const uint32_t x0 = frame->tile_x0 + random_between(random, 0, 11);
        const uint32_t y0 = frame->tile_y0 + random_between(random, 0, 11);
        frame->area = (dwt_rect){x0, y0, x0 + frame->area.x1, y0 + frame->area.y1};
    }
    const uint32_t tile_width = one_in(random, 2) ? 200 : random_between(random, 12, 60);
    set_tiles(file, tile_width, random_between(random, 12, 120));
}

test_file random_spec(uint64_t seed)
{
    test_random start = {seed};
    const uint32_t width = random_between(&start, 3, 90);
    const uint32_t height = random_between(&start, 3, 90);
    test_file file = plain_spec(width, height, random_between(&start, 1, 4));
    file.random = start;
    test_random *random = &file.random;
    dwt_file_spec *spec = &file.spec;
    randomise_grid(&file);
    for (uint32_t c = 0; c < spec->frame.component_count; c++) {
        dwt_sampling *sampling = &spec->frame.components[c];
        sampling->bits = random_between(random, 1, DWT_MAX_FUSED_BITS);
        sampling->is_signed = one_in(random, 3);
        sampling->dx = one_in(random, 3) ? random_between(random, 2, 3) : 1;
        sampling->dy = one_in(random, 3) ? random_between(random, 2, 3) : 1;
        spec->coding.components[c] =
            c && one_in(random, 2) ? spec->coding.components[0] : random_coding(random, sampling->bits);
    }
    spec->container = one_in(random, 2) ? DWT_CONTAINER_BARE : DWT_CONTAINER_BOXES;
    spec->coding.order = (dwt_order)random_between(random, 0, 4);
    spec->coding.layers = one_in(random, 2) ? 1 : random_between(random, 2, 5);
    spec->coding.sop = one_in(random, 3);
    spec->coding.eph = one_in(random, 3);
    spec->plt = one_in(random, 2);
    spec->tlm = one_in(random, 2);
    spec->tile_parts = one_in(random, 2) ? DWT_TILE_PARTS_BY_RESOLUTION : DWT_TILE_PARTS_NONE;
    if (one_in(random, 4))
        add_progressions(&file);
    return file;
}

/* Never FF, so that it cannot look like a marker. */
static uint8_t filler(uint32_t tile, uint32_t block, uint32_t position)
{
    return (uint8_t)((tile * 101 + block * 37 + position) % 251);
}

static void make_ht_block(test_random *random, dwt_block *block, int32_t most_passes)
{
    block->is_ht = true;
    block->passes = random_between(random, 1, most_passes);
    block->refinement_length = block->passes > 1 ? random_between(random, 1, 20) : 0;
    block->length = block->refinement_length + random_between(random, 2, one_in(random, 30) ? 3000 : 20);
}

static void make_classic_block(test_random *random, dwt_block *block, unsigned planes, dwt_pass *passes)
{
    block->passes = random_between(random, 1, one_in(random, 4) ? 3 * (int32_t)planes - 2 : 1);
    for (unsigned pass = 0; pass < block->passes; pass++) {
        block->length += random_between(random, 0, one_in(random, 100) ? 2000 : 4);
        passes[pass].length = block->length;
    }
}

static void spread_over_layers(test_random *random, const dwt_block *block, uint8_t *passes, uint32_t layers)
{
    passes[layers - 1] = block->passes;
    for (uint32_t layer = layers - 1; layer-- > 0;)
        passes[layer] = one_in(random, 3) ? passes[layer + 1] : random_between(random, 0, passes[layer + 1]);
}

static void make_band(test_random *random, dwt_job *job, const dwt_band *band, dwt_coder coder)
{
    const int32_t sparseness = one_in(random, 3) ? 12 : 1;
    const int32_t most_ht_passes = one_in(random, 3) ? 3 : 1;
    const uint32_t layers = job->plan.coding->layers;
    for (uint32_t index = band->first_block; index < band->first_block + dwt_rect_area(band->grid); index++) {
        dwt_block *block = &job->blocks[index];
        if (!one_in(random, sparseness))
            continue;
        block->missing_planes = random_between(random, 0, band->planes - 1);
        block->first_detail = index * 3 * 31;
        if (coder == DWT_CODER_HT)
            make_ht_block(random, block, most_ht_passes);
        else
            make_classic_block(random, block, band->planes - block->missing_planes, job->passes + block->first_detail);
        if (job->layer_passes)
            spread_over_layers(random, block, job->layer_passes + (size_t)index * layers, layers);
    }
}

static void write_tile(test_file *file, uint32_t tile)
{
    const dwt_file_spec *spec = &file->spec;
    dwt_job *job = &file->jobs[tile];
    dwt_diag diag = {0};
    job->arena = &spec_arena;
    /* The plan points at its coding, and tests copy the spec about. */
    dwt_tile_coding *coding = test_memory(1, sizeof *coding);
    *coding = spec->coding;
    require(dwt_plan_tile(&job->plan, &spec->frame, coding, tile, NULL, job->arena, &diag) == DWT_OK);
    job->blocks = test_memory(job->plan.block_count, sizeof(dwt_block));
    job->passes = dwt_arena_take(job->arena, job->plan.block_count, sizeof(dwt_pass[3 * 31]));
    if (spec->coding.layers > 1)
        job->layer_passes = test_memory(job->plan.block_count, spec->coding.layers);
    for (uint32_t c = 0; c < job->plan.component_count; c++)
        for (uint32_t b = 0; b < job->plan.components[c].band_count; b++)
            make_band(&file->random, job, &job->plan.components[c].bands[b], spec->coding.components[c].coder);
    require(dwt_write_tile(spec, tile, job, &diag) == DWT_OK);
    require(job->assembly.literal_size <= dwt_tile_overhead_bound(spec, &job->plan));
}

static uint8_t *assemble(const dwt_assembly *assembly, uint32_t tile, uint8_t *next)
{
    for (const dwt_run *run = assembly->runs; run < assembly->runs + assembly->run_count; run++)
        for (uint32_t at = run->from; at < run->from + run->length; at++)
            *next++ = run->block == DWT_RUN_LITERAL ? assembly->literals[at] : filler(tile, run->block, at);
    return next;
}

void write_file(test_file *file)
{
    dwt_file_spec *spec = &file->spec;
    file->jobs = test_memory(count_tiles(file), sizeof(dwt_job));
    spec->part_lengths = test_memory(count_tiles(file), dwt_parts_per_tile(spec) * sizeof(uint64_t));
    const size_t head_size = dwt_head_size(spec);
    file->size = head_size + DWT_TAIL_SIZE;
    for (uint32_t tile = 0; tile < count_tiles(file); tile++) {
        write_tile(file, tile);
        file->size += file->jobs[tile].assembly.size;
    }
    file->bytes = test_memory(file->size, 1);
    dwt_write_head(spec, file->size, file->bytes);
    uint8_t *next = file->bytes + head_size;
    for (uint32_t tile = 0; tile < count_tiles(file); tile++)
        next = assemble(&file->jobs[tile].assembly, tile, next);
    require(next + DWT_TAIL_SIZE == file->bytes + file->size);
    dwt_write_tail(next);
}

static bool read_at(void *user, uint64_t offset, void *bytes, size_t size)
{
    test_reading *reading = user;
    require(offset + size <= reading->file.input.size);
    memcpy(bytes, exact_copy + offset, size);
    reading->bytes_fetched += size;
    return true;
}

static void count_warning(void *user, dwt_message_level level, const char *message)
{
    ((test_reading *)user)->warnings += level == DWT_MESSAGE_WARNING && message[0];
}

static dwt_status read_tiles(const dwt_input *input, test_reading *reading)
{
    dwt_parsed_file *file = &reading->file;
    DWT_TRY(dwt_open_file(file, input, reading->partial, &reading_arena, &reading->diag));
    DWT_TRY(dwt_index_tiles(file, &reading_arena, &reading->diag));
    const uint32_t tiles = file->frame.tiles_across * file->frame.tiles_down;
    reading->jobs = dwt_arena_take_zeroed(&reading_arena, tiles, sizeof(dwt_job));
    require(reading->jobs);
    for (uint32_t tile = 0; tile < tiles; tile++) {
        dwt_job *job = &reading->jobs[tile];
        job->arena = &reading_arena;
        DWT_TRY(dwt_read_tile(file, tile, reading->selection, reading->layers, job, &reading->diag));
        for (const dwt_block *block = job->blocks; block < job->blocks + job->plan.block_count; block++)
            require(!block->passes ||
                    (block->offset + block->length <= job->coded_size && block->refinement_length <= block->length));
    }
    return reading->selection ? DWT_OK : dwt_scan_tile_headers(file, &reading_arena, &reading->diag);
}

dwt_status read_file(const test_file *file, test_reading *reading)
{
    dwt_arena_release(&reading_arena);
    free(exact_copy);
    exact_copy = malloc(DWT_MAX(file->size, (size_t)1));
    require(exact_copy);
    memcpy(exact_copy, file->bytes, file->size);
    const dwt_input input = {
        sizeof input,   reading->by_callback ? NULL : exact_copy, file->size, read_at, reading, NULL, 0, NULL,
        DWT_MEMORY_HOST};
    reading->diag = (dwt_diag){.on_message = count_warning, .user = reading};
    reading->warnings = 0;
    reading->bytes_fetched = 0;
    const dwt_status status = read_tiles(&input, reading);
    require(status == reading->diag.status);
    reading->memory = reading_arena.held;
    return status;
}

/* One block, as it was written and as it was read. */
typedef struct block_pair {
    const dwt_job *written_job, *read_job;
    uint32_t tile, index;
    const dwt_block *written, *read;
    unsigned style;
} block_pair;

static void compare_segments(const block_pair *pair)
{
    const dwt_pass *passes = pair->written_job->passes + pair->written->first_detail;
    const uint32_t *length = pair->read_job->segment_lengths + pair->read->first_detail;
    uint32_t start = 0;
    for (unsigned pass = 0; pass < pair->read->passes; pass++) {
        if (pass + 1 == pair->read->passes || dwt_pass_ends_segment(pair->style, pass)) {
            require(*length++ == passes[pass].length - start);
            start = passes[pass].length;
        }
    }
}

static void compare_block(const block_pair *pair)
{
    const dwt_block *written = pair->written;
    const dwt_block *read = pair->read;
    require(read->is_ht == written->is_ht && read->missing_planes == written->missing_planes);
    if (read->is_ht) {
        require(read->refinement_length == (read->passes > 1 ? written->refinement_length : 0));
        require(read->length - read->refinement_length == written->length - written->refinement_length);
    } else {
        require(read->length == pair->written_job->passes[written->first_detail + read->passes - 1].length);
        if (dwt_style_has_segments(pair->style))
            compare_segments(pair);
    }
    for (uint32_t at = 0; at < read->length; at++)
        require(pair->read_job->coded[read->offset + at] == filler(pair->tile, pair->index, at));
}

static void compare_band(block_pair pair, const dwt_band *written, const dwt_band *read, uint32_t layers,
                         test_tally *tally)
{
    const dwt_job *job = pair.written_job;
    const uint32_t all_layers = job->plan.coding->layers;
    const uint32_t last_layer = (layers ? DWT_MIN(layers, all_layers) : all_layers) - 1;
    require(read->planes == written->planes && read->step == written->step);
    for (uint32_t row = read->grid.y0; row < read->grid.y1; row++) {
        for (uint32_t column = read->grid.x0; column < read->grid.x1; column++) {
            pair.index = dwt_block_index(written, column, row);
            pair.written = &job->blocks[pair.index];
            pair.read = &pair.read_job->blocks[dwt_block_index(read, column, row)];
            const unsigned passes = job->layer_passes ? job->layer_passes[(size_t)pair.index * all_layers + last_layer]
                                                      : pair.written->passes;
            require(pair.read->passes <= passes);
            if (pair.read->passes)
                compare_block(&pair);
            tally->whole += pair.read->passes == passes;
            tally->lacking += pair.read->passes < passes;
        }
    }
}

test_tally compare_blocks(const test_file *file, const test_reading *reading)
{
    test_tally tally = {0};
    for (uint32_t tile = 0; tile < count_tiles(file); tile++) {
        block_pair pair = {.written_job = &file->jobs[tile], .read_job = &reading->jobs[tile], .tile = tile};
        for (uint32_t c = 0; c < file->spec.frame.component_count; c++) {
            const dwt_tile_component *written = &pair.written_job->plan.components[c];
            const dwt_tile_component *read = &pair.read_job->plan.components[c];
            pair.style = written->coding->style;
            require(read->band_count == written->band_count && read->coding->style == pair.style);
            for (uint32_t b = 0; b < written->band_count; b++)
                compare_band(pair, &written->bands[b], &read->bands[b], reading->layers, &tally);
        }
    }
    return tally;
}

void expect_intact(const test_file *file, test_reading *reading)
{
    const dwt_status status = read_file(file, reading);
    ck_assert_msg(status == DWT_OK, "%s", reading->diag.message);
    ck_assert_uint_eq(compare_blocks(file, reading).lacking, 0);
}

void expect_failure(const test_file *file, dwt_status status, const char *words)
{
    test_reading reading = {0};
    const dwt_status found = read_file(file, &reading);
    ck_assert_msg(found == status && strstr(reading.diag.message, words), "status %d, \"%s\"; expected %d, \"%s\"",
                  found, reading.diag.message, status, words);
}
