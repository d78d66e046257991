/* Finding the knob at which a rising function, which is costly to measure and not quite smooth, lies in a window. */
#ifndef DWT_PLAN_SEARCH_H
#define DWT_PLAN_SEARCH_H

#include <stdbool.h>

typedef struct dwt_search_point {
    double knob, value;
    bool known;
} dwt_search_point;

/* The caller sets the first group of fields and zeroes the rest. */
typedef struct dwt_search {
    double knob; /* where to measure next */
    double least_knob, most_knob, resolution;
    double least_value, most_value;
    double slope; /* a guess, which measurements replace */

    dwt_search_point below, above, last; /* the nearest on each side of the window, and the latest */
    bool found;                          /* `last` is in the window */
    unsigned rounds;
} dwt_search;

/* Sets the knob, within its limits. */
void dwt_search_start(dwt_search *search, double knob);

/* Takes the value at search->knob. Returns false when that is in the window, or no other knob will do better. */
bool dwt_search_continue(dwt_search *search, double value);

#endif
