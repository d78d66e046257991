/* One table of options a command gives both its getopt_long() table and its help. */
#include "cli/command.h"

#include <assert.h>
#include <getopt.h>
#include <stdarg.h>
#include <string.h>

enum {
    MAX_OPTIONS = 64,
    FIRST_CODE = 256, /* above those of short options */
    HELP_COLUMN = 26,
};

typedef struct option_table {
    const cli_option *options[MAX_OPTIONS];
    struct option entries[MAX_OPTIONS + 1];
} option_table;

void complain_of_usage(const cli_settings *settings, const char *format, ...)
{
    char message[REPORT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    console_say(CONSOLE_ERROR, "%s (see 'dwt-cli %s --help')", message, settings->command->name);
}

static void fill_table(option_table *table, const cli_command *command)
{
    int count = 0;
    for (const option_group *const *group = command->groups; *group; group++)
        for (size_t i = 0; i < (*group)->count; i++, count++) {
            assert(count < MAX_OPTIONS);
            const cli_option *option = table->options[count] = &(*group)->options[i];
            table->entries[count] = (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                                    FIRST_CODE + count};
        }
}

static exit_status apply_option(cli_settings *settings, const cli_option *option, const char *text)
{
    if (!option->parse)
        *(bool *)((char *)settings + option->flag) = true;
    else if (!option->parse(settings, text))
        return usage_error(settings, "--%s takes %s, not '%s'", option->name, option->value, text);
    return STATUS_OK;
}

static exit_status reject_option(const cli_settings *settings, const option_table *table, const char *word)
{
    if (optopt >= FIRST_CODE) {
        const cli_option *option = table->options[optopt - FIRST_CODE];
        return option->value ? usage_error(settings, "--%s needs a value: %s", option->name, option->value)
                             : usage_error(settings, "--%s takes no value", option->name);
    }
    return optopt ? usage_error(settings, "%s has no option -%c", settings->command->name, optopt)
                  : usage_error(settings, "%s has no option %s", settings->command->name, word);
}

exit_status parse_arguments(cli_settings *settings, const cli_command *command, int count, char **arguments)
{
    *settings = (cli_settings){.command = command,
                               .context = DWT_CONTEXT_DEFAULTS,
                               .encode = DWT_ENCODE_DEFAULTS,
                               .decode = DWT_DECODE_DEFAULTS,
                               .transform = DWT_TRANSFORM_DEFAULTS};
    option_table table = {0};
    fill_table(&table, command);
    opterr = 0;
    for (int code; (code = getopt_long(count, arguments, "h", table.entries, NULL)) != -1;) {
        exit_status status = STATUS_OK;
        if (code == 'h')
            settings->help = true;
        else if (code >= FIRST_CODE)
            status = apply_option(settings, table.options[code - FIRST_CODE], optarg);
        else
            status = reject_option(settings, &table, arguments[optind - 1]);
        if (status != STATUS_OK)
            return status;
    }
    if (settings->quiet && settings->verbose)
        return usage_error(settings, "--quiet and --verbose conflict");
    console_set_level(settings->quiet ? CONSOLE_ERROR : settings->verbose ? CONSOLE_VERBOSE : CONSOLE_SUMMARY);
    settings->context.time_stages = settings->verbose;
    settings->files = arguments + optind;
    settings->file_count = (size_t)(count - optind);
    return STATUS_OK;
}

static void print_option(const cli_option *option)
{
    int column = printf("  --%s%s%s", option->name, option->value ? " " : "", option->value ? option->value : "");
    if (column >= HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    for (const char *line = option->help; *line; column = 0) {
        const int length = (int)strcspn(line, "\n");
        printf("%*s%.*s\n", HELP_COLUMN - column, "", length, line);
        line += length + (line[length] != '\0');
    }
}

void print_command_help(const cli_command *command)
{
    printf("Usage: dwt-cli %s [options]%s\n\n%s\n", command->name, command->operands, command->description);
    for (const option_group *const *group = command->groups; *group; group++) {
        printf("\n%s:\n", (*group)->title);
        for (size_t i = 0; i < (*group)->count; i++)
            print_option(&(*group)->options[i]);
    }
    printf("\nExamples:\n%s\n", command->examples);
}
