/* What the user sees. Any thread may call these; file names and other foreign text are escaped on the way. */
#ifndef DWT_CLI_SUPPORT_CONSOLE_H
#define DWT_CLI_SUPPORT_CONSOLE_H

#include "cli/io/report.h"

#include <stdint.h>
#include <stdio.h>

typedef enum console_level {
    CONSOLE_ERROR,
    CONSOLE_WARNING,
    CONSOLE_SUMMARY,
    CONSOLE_VERBOSE,
} console_level;

void console_start(void);

/* Messages after `level` are dropped. */
void console_set_level(console_level level);
bool console_shows(console_level level);
void console_set_rank(uint32_t rank);

/* Since console_start(). */
double console_seconds(void);

/* One line on standard error. */
void console_say(console_level level, const char *format, ...) PRINTF_LIKE(2);

/* Replaces the last such line, if standard error is a terminal and the work has lasted a second. */
void console_progress(const char *format, ...) PRINTF_LIKE(1);
void console_end_progress(void);

/* Control characters and bytes that are not UTF-8 become \xNN. */
void print_text(FILE *stream, const char *text);
void print_json_string(FILE *stream, const char *text);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
