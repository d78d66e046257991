/* What a step would give, by a picture's survey. Steps are multiples of the one at which it was surveyed. */
#ifndef DWT_ENCODE_FORECAST_H
#define DWT_ENCODE_FORECAST_H

#include "kernels/common/survey.h"

/* Of the packets, with HT blocks of 64 x 64. */
double dwt_forecast_bytes(const dwt_survey *survey, double step);

/* The sum of the coefficients' squared errors, in surveyed steps. */
double dwt_forecast_error(const dwt_survey *survey, double step);

/* The mean squared error of integers, when noise of this variance is added and they are rounded again. */
double dwt_error_after_rounding(double variance);

/* Whether the picture seems to be made of flat areas and sharp edges. */
bool dwt_looks_drawn(const dwt_survey *survey);

#endif
