#include "lib/encode/forecast.h"

/*
 * A square costs bits if any of its samples is significant, and more for each octave by which its greatest passes the
 * step. These are a least-squares fit to the files of 15 photographs, scans, drawings and medical pictures, at all
 * rates. Half of the forecasts are within 0.5%. A poor one costs trials, never the target.
 */
static const struct {
    double when_significant, an_octave;
} square_bits[DWT_SURVEY_SCALES] = {{2.07, 0.625}, {1.33, 0.839}, {1.39, 2.76}, {9.18, 3.37}};

/* Magnitudes are taken to be spread evenly over their bin. */
static double share_above(uint32_t bin, double step)
{
    const double start = dwt_survey_bin_start(bin), end = dwt_survey_bin_start(bin + 1);
    return fmin(fmax((end - step) / (end - start), 0), 1);
}

double dwt_forecast_bytes(const dwt_survey *survey, double step)
{
    double bits = 0;
    for (uint32_t bin = DWT_SURVEY_BINS - 1; bin > 0 && dwt_survey_bin_start(bin + 1) > step; bin--) {
        double flat = 0, sloping = 0;
        for (unsigned scale = 0; scale < DWT_SURVEY_SCALES; scale++) {
            flat += (double)survey->counts[scale][bin] * square_bits[scale].when_significant;
            sloping += (double)survey->counts[scale][bin] * square_bits[scale].an_octave;
        }
        if (flat == 0)
            continue;
        const double middle = (fmax(dwt_survey_bin_start(bin), step) + dwt_survey_bin_start(bin + 1)) / 2;
        bits += share_above(bin, step) * (flat + sloping * log2(middle / step));
    }
    return bits / 8;
}

/* A coefficient below the step is lost, and any other is rounded. */
double dwt_forecast_error(const dwt_survey *survey, double step)
{
    double error = 0;
    for (uint32_t bin = 1; bin < DWT_SURVEY_BINS; bin++) {
        if (!survey->counts[0][bin])
            continue;
        const double kept = share_above(bin, step);
        const double lost = (dwt_survey_bin_start(bin) + fmin(dwt_survey_bin_start(bin + 1), step)) / 2;
        error += (double)survey->counts[0][bin] * (kept * step * step / 12 + (1 - kept) * lost * lost);
    }
    return error;
}

/*
 * Noise leaves few coefficients at zero, unless it leaves whole squares so, as in a blank margin. Beside the edges of a
 * drawing most are zero.
 */
bool dwt_looks_drawn(const dwt_survey *survey)
{
    const double zero = 1.0 / 64; /* steps: above the rounding errors of the wavelet */
    const uint64_t *squares = survey->counts[DWT_SURVEY_SIDE_LOG2], *samples = survey->counts[0];
    uint64_t in_busy_squares = 0, not_zero = 0;
    for (uint32_t bin = DWT_SURVEY_BINS - 1; dwt_survey_bin_start(bin) >= zero; bin--) {
        in_busy_squares += squares[bin] << 2 * DWT_SURVEY_SIDE_LOG2;
        not_zero += samples[bin];
    }
    return (double)not_zero <= 0.75 * (double)in_busy_squares;
}

double dwt_error_after_rounding(double variance)
{
    if (variance > 0.5)
        return variance + 1.0 / 12;
    double error = 0;
    for (int miss = 1; miss <= 3; miss++)
        error += (2 * miss - 1) * erfc((miss - 0.5) / sqrt(2 * variance));
    return error;
}
