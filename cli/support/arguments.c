/* One table of options a command gives both its getopt_long() table and its help. */
#include "cli/command.h"

#include <assert.h>
#include <ctype.h>
#include <getopt.h>
#include <stdarg.h>
#include <string.h>

enum {
    FIRST_CODE = 256, /* above those of short options */
    HELP_COLUMN = 26,
};

/* The command's options in turn, over all its groups; NULL after the last. */
static const cli_option *option_at(const cli_command *command, size_t index)
{
    const option_group *const *group = command->groups;
    for (; *group && index >= (*group)->count; group++)
        index -= (*group)->count;
    return *group ? &(*group)->options[index] : NULL;
}

static size_t index_of(const cli_command *command, const char *name)
{
    size_t index = 0;
    while (strcmp(option_at(command, index)->name, name) != 0)
        index++;
    return index;
}

bool option_stated(const cli_settings *settings, const char *name)
{
    return settings->stated >> index_of(settings->command, name) & 1;
}

void complain_of_usage(const cli_settings *settings, const char *format, ...)
{
    char message[REPORT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    console_say(CONSOLE_ERROR, "%s (see 'dwt-cli %s --help')", message, settings->command->name);
}

static void fill_table(struct option *table, const cli_command *command)
{
    const cli_option *option;
    for (int i = 0; (option = option_at(command, i)); i++) {
        assert(i < MAX_OPTIONS);
        table[i] = (struct option){option->name, option->value ? required_argument : no_argument, NULL, FIRST_CODE + i};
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

void set_option(cli_settings *settings, const char *name, const char *text)
{
    apply_option(settings, option_at(settings->command, index_of(settings->command, name)), text);
}

static bool has_option(const cli_command *command, const char *name, size_t length)
{
    const cli_option *option;
    for (size_t i = 0; (option = option_at(command, i)); i++)
        if (strlen(option->name) == length && strncmp(option->name, name, length) == 0)
            return true;
    return false;
}

bool command_has_option(const cli_command *command, const char *name)
{
    return has_option(command, name, strlen(name));
}

static exit_status reject_name(const cli_settings *settings, const cli_command *const *commands, const char *name)
{
    const char *command = settings->command->name;
    const int length = (int)strcspn(name, "=");
    const cli_option *option, *first = NULL;
    for (size_t i = 0; (option = option_at(settings->command, i)); i++) {
        if (strncmp(option->name, name, length) != 0)
            continue;
        if (first)
            return usage_error(settings, "--%.*s could be --%s or --%s", length, name, first->name, option->name);
        first = option;
    }
    for (const cli_command *const *other = commands; *other; other++)
        if (has_option(*other, name, length))
            return usage_error(settings, "%s has no option --%.*s, though %s has", command, length, name,
                               (*other)->name);
    return usage_error(settings, "%s has no option --%.*s", command, length, name);
}

/* Values pasted from a list, or read from a Windows file, have white space at their ends and beside their commas. */
static void trim_value(char *text)
{
    char *end = text;
    for (const char *at = text; *at; at++) {
        const char next = at[strspn(at, " \t\r\n")];
        if (!isspace((uint8_t)*at) || (end > text && end[-1] != ',' && next && next != ','))
            *end++ = *at;
    }
    *end = '\0';
}

static bool is_taken_as_typed(const char *value)
{
    return strcmp(value, "DIR") == 0 || strcmp(value, "FILE") == 0 || strcmp(value, "TEXT") == 0;
}

static exit_status reject_option(const cli_settings *settings, const cli_command *const *commands, const char *word)
{
    if (optopt >= FIRST_CODE) {
        const cli_option *option = option_at(settings->command, optopt - FIRST_CODE);
        return option->value ? usage_error(settings, "--%s needs a value: %s", option->name, option->value)
                             : usage_error(settings, "--%s takes no value", option->name);
    }
    return optopt ? usage_error(settings, "%s has no option -%c", settings->command->name, optopt)
                  : reject_name(settings, commands, word + strlen("--"));
}

exit_status parse_arguments(cli_settings *settings, const cli_command *command, const cli_command *const *commands,
                            int count, char **arguments)
{
    *settings = (cli_settings){.command = command,
                               .context = DWT_CONTEXT_DEFAULTS,
                               .encode = DWT_ENCODE_DEFAULTS,
                               .decode = DWT_DECODE_DEFAULTS,
                               .transform = DWT_TRANSFORM_DEFAULTS};
    struct option table[MAX_OPTIONS + 1] = {0};
    fill_table(table, command);
    opterr = 0;
    for (int code; (code = getopt_long(count, arguments, command->takes_command ? "+h" : "h", table, NULL)) != -1;) {
        if (code == '?')
            return reject_option(settings, commands, arguments[optind - 1]);
        const size_t index = code == 'h' ? index_of(command, "help") : (size_t)(code - FIRST_CODE);
        settings->stated |= UINT64_C(1) << index;
        const cli_option *option = option_at(command, index);
        if (option->value && !is_taken_as_typed(option->value))
            trim_value(optarg);
        if (apply_option(settings, option, optarg) != STATUS_OK)
            return STATUS_USAGE;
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
