/* Named values on standard output, as an indented list for people or as one line of JSON for programs. */
#ifndef DWT_CLI_SUPPORT_RECORD_H
#define DWT_CLI_SUPPORT_RECORD_H

#include "dwt/coding.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct cli_record {
    bool json;
    bool has_member; /* of the innermost open object or list */
    int depth;
} cli_record;

void record_begin(cli_record *record, bool json, const char *file);
void record_end(cli_record *record);

/* Keys are written as JSON has them, with underscores. */
void record_text(cli_record *record, const char *key, const char *text);
void record_number(cli_record *record, const char *key, uint64_t number);
void record_real(cli_record *record, const char *key, double number);
void record_reals(cli_record *record, const char *key, const double *numbers, size_t count);
void record_boolean(cli_record *record, const char *key, bool value);
void record_pair(cli_record *record, const char *key, uint32_t x, uint32_t y);
void record_pairs(cli_record *record, const char *key, const dwt_extent *pairs, size_t count);
void record_flags(cli_record *record, const char *key, uint32_t flags, const char *const *names);

/* Ends as an item does. */
void record_begin_object(cli_record *record, const char *key);

/* A list of objects. People see each under its title, and programs only its place. */
void record_begin_list(cli_record *record, const char *key);
void record_begin_item(cli_record *record, const char *title);
void record_end_item(cli_record *record);
void record_end_list(cli_record *record);

#endif
