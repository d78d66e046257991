/* Quantiser steps, and the energies that they come from. */
#include <math.h>
#include <string.h>

#include "dwt/dwt.h"
#include "kernels/common/quantiser.h"
#include "lib/plan/plan.h"
#include "lib/plan/steps.h"
#include "tests/support/runner.h"

START_TEST(band_energies_are_those_of_the_transform)
{
    enum {
        SIDE = 512,
        AMPLITUDE = 1 << 20
    };
    static union {
        int32_t integer;
        float real;
    } plane[SIDE * SIDE];
    const dwt_component_coding coding = {.wavelet = (dwt_wavelet)_i, .levels = 5};
    const dwt_transform shape = {sizeof shape,    coding.wavelet, coding.levels, SIDE, SIDE, 1,
                                 DWT_MEMORY_HOST, {0, 0},         {0, 0}};
    dwt_context *context;
    ck_assert_int_eq(dwt_context_create(NULL, &context), DWT_OK);
    for (uint32_t band = 0; band <= 3u * coding.levels; band++) {
        const dwt_region region = dwt_band_region(&shape, dwt_band_level(&coding, band), dwt_band_orientation(band));
        const size_t middle = (size_t)(region.y + region.height / 2) * SIDE + region.x + region.width / 2;
        memset(plane, 0, sizeof plane);
        if (coding.wavelet == DWT_WAVELET_53)
            plane[middle].integer = AMPLITUDE;
        else
            plane[middle].real = AMPLITUDE;
        ck_assert_int_eq(dwt_inverse(context, &shape, plane, plane), DWT_OK);
        double energy = 0;
        for (size_t i = 0; i < DWT_COUNT(plane); i++)
            energy += pow((coding.wavelet == DWT_WAVELET_53 ? (double)plane[i].integer : plane[i].real) / AMPLITUDE, 2);
        ck_assert_double_eq_tol(dwt_band_energy(&coding, band) / energy, 1, 1e-3);
    }
    dwt_context_destroy(context);
}
END_TEST

START_TEST(any_step_gives_planes_that_other_decoders_take)
{
    dwt_component_coding coding = {.wavelet = DWT_WAVELET_97, .levels = DWT_MAX_LEVELS};
    for (int power = -60; power <= 12; power += 3) {
        dwt_choose_lossy_steps(&coding, ldexp(1.3, power), NULL);
        for (uint32_t band = 0; band < DWT_MAX_BANDS; band++)
            ck_assert(dwt_band_planes(&coding, band) >= 1 && dwt_band_planes(&coding, band) <= DWT_MAX_WRITTEN_PLANES);
    }
    coding.levels = 0;
    dwt_choose_lossy_steps(&coding, 0.01, NULL);
    ck_assert_double_eq_tol(dwt_band_step(&coding, 0, 8), 2.56, 1e-3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, band_energies_are_those_of_the_transform, DWT_WAVELET_53, DWT_WAVELET_97 + 1);
    tcase_add_test(tests, any_step_gives_planes_that_other_decoders_take);
}
