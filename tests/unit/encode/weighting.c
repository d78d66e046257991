/* The quality scale and the visual weights. */
#include "lib/encode/weighting.h"
#include "lib/plan/steps.h"
#include "tests/support/runner.h"

enum {
    Y,
    CB,
    CR,
    FOURTH,
    COMPONENTS,
    LEVELS = 7,
    BANDS = 3 * LEVELS + 1
};

static const double tolerance = 1e-12;
static dwt_sampling samplings[COMPONENTS];
static dwt_component_coding coding;

static dwt_file_spec visual_rgba(double quality)
{
    for (uint32_t c = 0; c < COMPONENTS; c++)
        samplings[c] = (dwt_sampling){.bits = 8, .dx = 1, .dy = 1};
    coding.levels = LEVELS;
    return (dwt_file_spec){.colour = DWT_COLOUR_RGB,
                           .frame = {.component_count = COMPONENTS, .components = samplings},
                           .coding = {.colour_transform = true, .components = &coding},
                           .quality = quality,
                           .is_visual = true};
}

static double factor_at(const dwt_file_spec *spec, uint32_t component, uint32_t level, dwt_orientation orientation)
{
    return dwt_step_factor(spec, component, 3 * (coding.levels - level) + orientation);
}

START_TEST(every_step_shrinks_as_the_quality_rises)
{
    dwt_file_spec spec = visual_rgba(1);
    for (uint32_t c = 0; c < COMPONENTS; c++)
        for (uint32_t band = 0; band < BANDS; band++) {
            double last = 1e9;
            for (int quarters = 4; quarters <= 400; quarters++) {
                spec.quality = quarters / 4.0;
                const double step = dwt_step_for_quality(spec.quality) * dwt_step_factor(&spec, c, band);
                ck_assert(step > 0 && step < last);
                last = step;
            }
            ck_assert_double_eq_tol(last, dwt_step_for_quality(100), tolerance);
            ck_assert_double_lt(last, 1.5 / 256);
        }
}
END_TEST

START_TEST(flat_files_and_alpha_are_not_weighted)
{
    dwt_file_spec visual = visual_rgba(50), flat = visual;
    flat.is_visual = false;
    for (uint32_t band = 0; band < BANDS; band++) {
        ck_assert_double_eq(dwt_step_factor(&visual, FOURTH, band), 1);
        for (uint32_t c = 0; c < COMPONENTS; c++)
            ck_assert_double_eq(dwt_step_factor(&flat, c, band), 1);
    }
}
END_TEST

START_TEST(detail_diagonals_and_chroma_are_coarser)
{
    const dwt_file_spec spec = visual_rgba(75);
    for (uint32_t level = 1; level <= 3; level++)
        for (uint32_t c = Y; c <= CR; c++) {
            const double factor = factor_at(&spec, c, level, DWT_BAND_HL);
            ck_assert_double_eq(factor, factor_at(&spec, c, level, DWT_BAND_LH));
            ck_assert_double_lt(factor, factor_at(&spec, c, level, DWT_BAND_HH));
            ck_assert_double_gt(factor, factor_at(&spec, c, level + 1, DWT_BAND_HL));
            ck_assert(c == Y || factor > factor_at(&spec, Y, level, DWT_BAND_HL));
        }
}
END_TEST

START_TEST(only_chroma_is_weighted_as_chroma)
{
    const dwt_file_spec rgb = visual_rgba(75);
    dwt_file_spec unmixed = rgb, ycc = rgb, cmyk = rgb;
    unmixed.coding.colour_transform = ycc.coding.colour_transform = false;
    ycc.colour = DWT_COLOUR_YCC;
    cmyk.colour = DWT_COLOUR_CMYK;
    for (uint32_t band = 0; band < BANDS; band++) {
        ck_assert_double_eq(dwt_step_factor(&cmyk, FOURTH, band), dwt_step_factor(&rgb, Y, band));
        for (uint32_t c = Y; c <= CR; c++) {
            ck_assert_double_eq(dwt_step_factor(&unmixed, c, band), dwt_step_factor(&rgb, Y, band));
            ck_assert_double_eq(dwt_step_factor(&ycc, c, band), dwt_step_factor(&rgb, c, band));
        }
    }
}
END_TEST

START_TEST(subsampled_chroma_is_not_coarsened_twice)
{
    const dwt_file_spec spec = visual_rgba(75);
    const double whole = factor_at(&spec, CB, 2, DWT_BAND_HH);
    samplings[CB].dx = samplings[CB].dy = 2;
    ck_assert_double_eq_tol(factor_at(&spec, CB, 1, DWT_BAND_HH), whole / 2, tolerance);
}
END_TEST

START_TEST(fewer_levels_leave_ll_as_fine)
{
    const dwt_file_spec spec = visual_rgba(75);
    const double ll = dwt_step_factor(&spec, Y, 0), finest = factor_at(&spec, Y, 1, DWT_BAND_HH);
    for (coding.levels = 0; coding.levels < LEVELS; coding.levels++) {
        ck_assert_double_eq(dwt_step_factor(&spec, Y, 0), ll);
        ck_assert(coding.levels == 0 || factor_at(&spec, Y, 1, DWT_BAND_HH) == finest);
    }
}
END_TEST

START_TEST(a_step_or_a_target_has_the_weights_of_quality_75)
{
    const dwt_file_spec without = visual_rgba(0), with = visual_rgba(75);
    for (uint32_t band = 0; band < BANDS; band++)
        ck_assert_double_eq(dwt_step_factor(&without, CR, band), dwt_step_factor(&with, CR, band));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_step_shrinks_as_the_quality_rises);
    tcase_add_test(tests, flat_files_and_alpha_are_not_weighted);
    tcase_add_test(tests, detail_diagonals_and_chroma_are_coarser);
    tcase_add_test(tests, only_chroma_is_weighted_as_chroma);
    tcase_add_test(tests, subsampled_chroma_is_not_coarsened_twice);
    tcase_add_test(tests, fewer_levels_leave_ll_as_fine);
    tcase_add_test(tests, a_step_or_a_target_has_the_weights_of_quality_75);
}
