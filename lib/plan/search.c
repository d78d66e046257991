#include "lib/plan/search.h"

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

void dwt_search_start(dwt_search *search, double knob)
{
    search->knob = clamp(knob, search->least_knob, search->most_knob);
}

static double propose(const dwt_search *search)
{
    const dwt_search_point last = search->last;
    const double goal = (search->least_value + search->most_value) / 2;
    const double secant = last.knob + (goal - last.value) / search->slope;
    const double low = search->below.known ? search->below.knob : search->least_knob;
    const double high = search->above.known ? search->above.knob : search->most_knob;
    const bool bracketed = search->below.known && search->above.known;
    const bool halve = search->rounds > SECANT_ROUNDS && search->rounds % 2;
    if (!isfinite(secant) || halve || (bracketed && !(secant > low && secant < high)))
        return (low + high) / 2;
    return clamp(secant, low, high);
}

static bool is_exhausted(const dwt_search *search)
{
    if (search->below.known && search->above.known)
        return search->above.knob - search->below.knob <= search->resolution || search->rounds >= MOST_ROUNDS;
    return search->below.known ? search->below.knob >= search->most_knob : search->above.knob <= search->least_knob;
}

bool dwt_search_continue(dwt_search *search, double value)
{
    const dwt_search_point point = {search->knob, value, true};
    const double slope = (value - search->last.value) / (point.knob - search->last.knob);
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
        search->knob = search->below.known ? search->most_knob : search->least_knob;
    else
        search->knob = propose(search);
    return true;
}
