/* The merged tracks against T.800 B.12's own loops, which step over every point of the reference grid. */
#include "lib/format/packets/progression.h"
#include "tests/unit/format/fixture.h"

enum {
    MOST_RESOLUTIONS = 5,
    MOST_COMPONENTS = 4,
};

typedef struct reference {
    const dwt_plan *plan;
    dwt_packet_order *order;
    const dwt_progression *progression;
    uint8_t *next_layers[MOST_COMPONENTS][MOST_RESOLUTIONS]; /* of each precinct */
    uint64_t layer, resolution, component, y, x;
} reference;

static void expect_packet(const reference *at, const dwt_resolution *resolution, uint64_t precinct)
{
    uint8_t *next_layer = &at->next_layers[at->component][at->resolution][precinct];
    if (*next_layer != at->layer)
        return;
    ++*next_layer;
    const dwt_packet *packet;
    const dwt_rect all = resolution->precincts;
    if (dwt_next_packet(at->order, &packet) != DWT_OK || !packet || packet->resolution != resolution ||
        packet->layer != at->layer ||
        (packet->row - all.y0) * dwt_rect_width(all) + packet->column - all.x0 != precinct)
        ck_abort_msg("a packet is out of order in progression order %d", at->progression->order);
}

/* The precinct's index along one axis, or -1 if none starts at this point. */
static int64_t precinct_at(uint64_t point, uint32_t tile_start, uint32_t resolution_start, uint32_t sampling,
                           unsigned levels, unsigned size_log2)
{
    const uint64_t scale = (uint64_t)sampling << levels;
    if (point % (scale << size_log2) != 0 && !(point == tile_start && resolution_start % (1u << size_log2) != 0))
        return -1;
    return (int64_t)(DIVANDRND(point, scale) >> size_log2) - (resolution_start >> size_log2);
}

static void visit(const reference *at)
{
    const dwt_tile_component *component = &at->plan->components[at->component];
    if (at->resolution > component->coding->levels)
        return;
    const dwt_resolution *resolution = &component->resolutions[at->resolution];
    const uint64_t count = dwt_rect_area(resolution->precincts);
    if (at->progression->order <= DWT_ORDER_RLCP) {
        for (uint64_t precinct = 0; precinct < count; precinct++)
            expect_packet(at, resolution, precinct);
        return;
    }
    const unsigned levels = component->coding->levels - (unsigned)at->resolution;
    const int64_t column = precinct_at(at->x, at->plan->area.x0, resolution->area.x0, component->sampling.dx, levels,
                                       resolution->precinct_width_log2);
    const int64_t row = precinct_at(at->y, at->plan->area.y0, resolution->area.y0, component->sampling.dy, levels,
                                    resolution->precinct_height_log2);
    if (count && column >= 0 && row >= 0)
        expect_packet(at, resolution, (uint64_t)(row * dwt_rect_width(resolution->precincts) + column));
}

static void run_loops(reference *at, const char *loops)
{
    const dwt_progression *limits = at->progression;
    const struct {
        char letter;
        uint64_t *counter, start, end;
    } kinds[] = {
        {'L', &at->layer, 0, DWT_MIN(limits->layer_end, at->plan->coding->layers)},
        {'R', &at->resolution, limits->resolution_start, DWT_MIN(limits->resolution_end, MOST_RESOLUTIONS)},
        {'C', &at->component, limits->component_start, DWT_MIN(limits->component_end, at->plan->component_count)},
        {'Y', &at->y, at->plan->area.y0, at->plan->area.y1},
        {'X', &at->x, at->plan->area.x0, at->plan->area.x1},
    };
    if (!*loops)
        visit(at);
    for (unsigned i = 0; i < DWT_COUNT(kinds); i++)
        if (kinds[i].letter == *loops)
            for (*kinds[i].counter = kinds[i].start; *kinds[i].counter < kinds[i].end; ++*kinds[i].counter)
                run_loops(at, loops + 1);
}

START_TEST(packets_come_in_the_order_of_the_standard)
{
    static const char *const loops[] = {"LRC", "RLC", "RYXCL", "YXCRL", "CYXRL"};
    const test_file file = random_spec(2000 + _i);
    const dwt_tile_coding *coding = &file.spec.coding;
    dwt_arena arena = {0};
    dwt_diag diag = {0};
    dwt_plan plan;
    dwt_packet_order order;
    ck_assert(dwt_plan_tile(&plan, &file.spec.frame, coding, _i % count_tiles(&file), NULL, &arena, &diag) == DWT_OK);
    ck_assert(dwt_packet_order_start(&order, &plan, &arena, &diag) == DWT_OK);

    reference at = {.plan = &plan, .order = &order};
    for (uint32_t c = 0; c < plan.component_count; c++)
        for (uint32_t r = 0; r <= coding->components[c].levels; r++)
            at.next_layers[c][r] = test_memory(dwt_rect_area(plan.components[c].resolutions[r].precincts), 1);
    const dwt_progression everything = {coding->order, coding->layers, 0, MOST_RESOLUTIONS, 0, MOST_COMPONENTS};
    for (uint32_t i = 0; i < DWT_MAX(coding->progression_count, 1u); i++) {
        at.progression = coding->progression_count ? &coding->progressions[i] : &everything;
        run_loops(&at, loops[at.progression->order]);
    }
    const dwt_packet *packet;
    ck_assert(dwt_next_packet(&order, &packet) == DWT_OK && !packet);
    dwt_arena_release(&arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, packets_come_in_the_order_of_the_standard, 0, TEST_ROUNDS(500));
}
