/* Commands, their options, and the settings that a command line amounts to. */
#ifndef DWT_CLI_COMMAND_H
#define DWT_CLI_COMMAND_H

#include "cli/image/image.h"
#include "cli/support/console.h"
#include "dwt/dwt.h"

typedef enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    /* Of the program that `run` was to start, as in the shell. */
    STATUS_NOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
} exit_status;

enum {
    MAX_GPUS = 64,
    MAX_OPTIONS = 64, /* of one command */
    MAX_REPEATS = 64, /* of an option that adds something each time */
};

typedef struct gpu_list {
    bool all;
    uint32_t count; /* 0: none was named */
    uint32_t numbers[MAX_GPUS];
} gpu_list;

typedef struct text_list {
    size_t count; /* those past the last place are counted, for the error */
    const char *texts[MAX_REPEATS];
} text_list;

typedef struct cli_shard {
    bool automatic;
    uint32_t index, count; /* a count of 0: no sharding */
    uint32_t local_rank;
} cli_shard;

typedef enum page_choice {
    PAGE_UNSTATED,
    PAGE_ONE,
    PAGE_ALL,
} page_choice;

typedef enum colour_choice {
    COLOUR_AUTO,
    COLOUR_AS_CODED,
    COLOUR_GREY,
    COLOUR_RGB,
} colour_choice;

typedef struct cli_command cli_command;
typedef struct cli_profile cli_profile;

typedef struct cli_settings {
    const cli_command *command;
    char **files;
    size_t file_count;
    uint64_t stated; /* a bit for each of the command's options */
    bool help, quiet, verbose;

    dwt_context_options context;
    gpu_list gpus;

    read_options read;
    page_choice pages;
    tiff_compression compression;
    const char *format; /* an extension */

    const char *output_dir;
    cli_shard shard;
    bool force;

    dwt_encode_options encode;
    uint32_t target_count; /* in the list that was given */
    const cli_profile *profile;
    text_list comments, xml_paths;
    io_source xml[MAX_REPEATS];
    size_t xml_count; /* of those that are open */
    dwt_decode_options decode;
    colour_choice colour;
    bool blends_no_data;
    dwt_transform transform;
    bool verify, strip, inverse, json;
} cli_settings;

typedef struct cli_option {
    const char *name;
    const char *value; /* how it is written, for the help and for errors; NULL if it takes none */
    const char *help;
    bool (*parse)(cli_settings *settings, const char *text);
    size_t flag; /* without `parse`: the offset of a bool in the settings */
} cli_option;

#define FLAG_OPTION(name, help, member)                                                                                \
    {                                                                                                                  \
        (name), NULL, (help), NULL, offsetof(cli_settings, member)                                                     \
    }
#define VALUE_OPTION(name, value, help, parse)                                                                         \
    {                                                                                                                  \
        (name), (value), (help), (parse), 0                                                                            \
    }

typedef struct option_group {
    const char *title;
    const cli_option *options;
    size_t count;
} option_group;

#define OPTION_GROUP(title, options)                                                                                   \
    {                                                                                                                  \
        (title), (options), COUNT_OF(options)                                                                          \
    }

struct cli_command {
    const char *name;
    const char *purpose;
    const char *operands;
    const char *description;
    const char *examples;
    const option_group *groups[6]; /* ends at NULL */
    exit_status (*run)(cli_settings *settings);
    bool takes_command; /* the options after its first operand are another program's */
};

extern const cli_command encode_command, decode_command, transcode_command, transform_command, info_command,
    compare_command, devices_command, run_command;

extern const option_group general_options, input_options, batch_options;

/* `commands` are all that there are, and end at NULL: a wrong option may be that of another. */
exit_status parse_arguments(cli_settings *settings, const cli_command *command, const cli_command *const *commands,
                            int count, char **arguments);
void print_command_help(const cli_command *command);

bool command_has_option(const cli_command *command, const char *name);

/* Whether the command line has this option of the command. */
bool option_stated(const cli_settings *settings, const char *name);

/* Gives an option of the command a value that is known to be valid, without stating it. */
void set_option(cli_settings *settings, const char *name, const char *text);

void complain_of_usage(const cli_settings *settings, const char *format, ...) PRINTF_LIKE(2);
#define usage_error(settings, ...) (complain_of_usage((settings), __VA_ARGS__), STATUS_USAGE)

/* For a command's own --threads, --page and --no-data. */
bool parse_threads(cli_settings *settings, const char *text);
bool parse_page(cli_settings *settings, const char *text);
bool parse_no_data(cli_settings *settings, const char *text);

#define PAGE_OPTION                                                                                                    \
    VALUE_OPTION("page", "N|all",                                                                                      \
                 "one of the input's pictures, from 0; all writes NAME_0, NAME_1, ...\n"                               \
                 "(default: a folder run writes all, and one OUTPUT takes only one)",                                  \
                 parse_page)

/* For a command's own --format. */
bool parse_format(cli_settings *settings, const char *text);

#endif
