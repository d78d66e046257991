#include "lib/encode/search.h"

#include <math.h>

enum {
    SECANT_ROUNDS = 6, /* after these, every other round halves the bracket */
    MOST_ROUNDS = 40,
    MOST_SLOPE_CHANGE = 4,
};

static double clamp(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

void dwt_search_start(dwt_search *search, double parameter)
{
    search->parameter = clamp(parameter, search->least_parameter, search->most_parameter);
}

static double propose(const dwt_search *search)
{
    const dwt_search_point last = search->last;
    const double goal = (search->least_value + search->most_value) / 2;
    const double secant = last.parameter + (goal - last.value) / search->slope;
    const double low = search->below.known ? search->below.parameter : search->least_parameter;
    const double high = search->above.known ? search->above.parameter : search->most_parameter;
    const bool bracketed = search->below.known && search->above.known;
    const bool halve = search->rounds > SECANT_ROUNDS && search->rounds % 2;
    if (!isfinite(secant) || halve || (bracketed && !(secant > low && secant < high)))
        return (low + high) / 2;
    return clamp(secant, low, high);
}

static bool is_exhausted(const dwt_search *search)
{
    if (search->below.known && search->above.known)
        return search->above.parameter - search->below.parameter <= search->resolution || search->rounds >= MOST_ROUNDS;
    return search->below.known ? search->below.parameter >= search->most_parameter
                               : search->above.parameter <= search->least_parameter;
}

bool dwt_search_continue(dwt_search *search, double value)
{
    const dwt_search_point point = {search->parameter, value, true};
    const double slope = (value - search->last.value) / (point.parameter - search->last.parameter);
    if (search->last.known && isfinite(slope))
        search->slope = clamp(slope, search->slope / MOST_SLOPE_CHANGE, search->slope * MOST_SLOPE_CHANGE);
    search->last = point;
    search->rounds++;
    search->found = value >= search->least_value && value <= search->most_value;
    if (search->found)
        return false;
    *(value < search->least_value ? &search->below : &search->above) = point;
    if (is_exhausted(search))
        return false;
    if (search->rounds >= MOST_ROUNDS)
        search->parameter = search->below.known ? search->most_parameter : search->least_parameter;
    else
        search->parameter = propose(search);
    return true;
}
