/* Turning one file into another: its pages, safe outputs, and the closing line. */
#ifndef DWT_CLI_RUN_CONVERT_H
#define DWT_CLI_RUN_CONVERT_H

#include "cli/run/task.h"

typedef struct cli_converter {
    const char *(*default_format)(const cli_settings *settings);
    const char *formats; /* all that it writes, for messages */
    bool (*writes)(const char *extension);
    /* Checks the settings together, once their format is known. May be NULL. */
    exit_status (*prepare)(cli_settings *settings);
    bool (*convert)(cli_worker *worker, cli_task *task);

    /* Only for --output-dir. */
    bool (*reads)(const cli_settings *settings, const char *extension);
} cli_converter;

/* A file type of JPEG 2000. */
typedef struct coded_format {
    const char *extension;
    dwt_coder coder;
    dwt_container container;
} coded_format;

/* In any letter case; NULL if unknown. */
const coded_format *coded_format_named(const char *extension);

/* For the converters that write or read those. */
#define CODED_FORMATS "jph, jhc, jp2, j2k or j2c"
bool writes_coded(const char *extension);
bool reads_coded(const cli_settings *settings, const char *extension);

/* A file for the library to write. It must not move. */
typedef struct coded_output {
    cli_worker *worker;
    io_sink *sink;
    dwt_output output;
} coded_output;

bool coded_output_open(coded_output *coded, cli_worker *worker, cli_task *task, const char *path);

/*
 * Opens the task's input, and converts the page that the settings name, or else each page. Where there may be several,
 * their paths are numbered.
 */
typedef bool (*page_converter)(cli_picture *picture, cli_task *task, const char *path);
bool convert_pages(cli_worker *worker, cli_task *task, picture_request request, page_converter convert);

void task_count_picture(cli_task *task, const dwt_image *image);

/* Converts one file and says how it went, if successful at `level`. */
bool convert_file(cli_worker *worker, const cli_converter *converter, cli_task *task, console_level level);

#endif
