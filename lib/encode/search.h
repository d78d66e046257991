/*
 * Finding the parameter at which a rising function, which is costly to measure and not quite smooth, lies in a window.
 */
#ifndef DWT_ENCODE_SEARCH_H
#define DWT_ENCODE_SEARCH_H

#include <stdbool.h>

typedef struct dwt_search_point {
    double parameter, value;
    bool known;
} dwt_search_point;

/* The caller sets the first group of fields and zeroes the rest. */
typedef struct dwt_search {
    double parameter; /* where to measure next */
    double least_parameter, most_parameter, resolution;
    double least_value, most_value;
    double slope; /* a guess, which measurements replace */

    dwt_search_point below, above, last; /* the nearest on each side of the window, and the latest */
    bool found;                          /* `last` is in the window */
    unsigned rounds;
} dwt_search;

/* Sets the parameter, within its limits. */
void dwt_search_start(dwt_search *search, double parameter);

/*
 * Takes the value at search->parameter. Returns false when that is in the window, or no other parameter will do better.
 */
bool dwt_search_continue(dwt_search *search, double value);

#endif
