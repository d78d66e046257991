/*
 * The values of options. A scan_ function takes what it finds at *text and moves past it; a parse_ function must use
 * all of the text. Names are matched in any letter case, and their lists end with NULL.
 */
#ifndef DWT_CLI_SUPPORT_VALUES_H
#define DWT_CLI_SUPPORT_VALUES_H

#include "dwt/coding.h"

#include <stdbool.h>

/* Indexed by the library's values, or by bit number. */
extern const char *const coder_names[], *const order_names[], *const marker_names[], *const style_names[];

bool scan_word(const char **text, const char *word);
bool scan_count(const char **text, uint32_t *value);
bool scan_real(const char **text, double *value);
bool scan_extent(const char **text, dwt_extent *extent);

/* Numbers between commas. */
bool parse_counts(const char *text, uint32_t *values, uint32_t capacity, uint32_t *count);
bool parse_count(const char *text, uint32_t lowest, uint32_t highest, uint32_t *value);
bool parse_positive(const char *text, double *value);
bool parse_extent(const char *text, dwt_extent *extent);

/* A positive number, perhaps with K, M, G or T for a power of 1024. */
bool scan_size(const char **text, double *value);
bool parse_size(const char *text, uint64_t *value);

/* The index of a name, or -1. */
int find_name(const char *text, const char *const *names);

/* Names between commas, as a set of bits. */
bool parse_flags(const char *text, const char *const *names, uint32_t *flags);

#endif
