/* dwt-cli: an ordinary client of libdwt's public API, with one file a command. */
#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const cli_command *const all_commands[] = {&encode_command,    &decode_command, &transcode_command,
                                                  &transform_command, &info_command,   &compare_command,
                                                  &devices_command,   &run_command,    NULL};

static void print_overview(FILE *stream)
{
    fputs("Usage: dwt-cli COMMAND [options] FILE...\n\n", stream);
    for (size_t i = 0; all_commands[i]; i++)
        fprintf(stream, "  %-11s%s\n", all_commands[i]->name, all_commands[i]->purpose);
    fputs("\nExamples:\n"
          "  dwt-cli encode photo.png photo.jph\n"
          "  dwt-cli decode photo.jph back.tif\n\n"
          "'dwt-cli COMMAND --help' lists a command's options; 'dwt-cli --version' prints the version.\n"
          "The status is 0 for success, 1 for a failure with some file, and 2 for wrong usage.\n",
          stream);
}

static exit_status start_command(const char *name, int count, char **arguments)
{
    for (size_t i = 0; all_commands[i]; i++) {
        if (strcmp(name, all_commands[i]->name) != 0)
            continue;
        cli_settings settings;
        const exit_status status = parse_arguments(&settings, all_commands[i], all_commands, count, arguments);
        if (status != STATUS_OK)
            return status;
        if (!settings.help)
            return all_commands[i]->run(&settings);
        print_command_help(all_commands[i]);
        return STATUS_OK;
    }
    console_say(CONSOLE_ERROR, "'%s' is not a command; start with one, such as encode (see 'dwt-cli --help')", name);
    return STATUS_USAGE;
}

static exit_status dispatch(int count, char **arguments)
{
    if (count == 0) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    const char *word = arguments[0];
    if (strcmp(word, "--version") == 0)
        printf("dwt-cli %s\n", dwt_version());
    else if (strcmp(word, "--help") != 0 && strcmp(word, "-h") != 0 && strcmp(word, "help") != 0)
        return start_command(word, count, arguments);
    else if (count > 1)
        return start_command(arguments[1], 2, (char *[]){arguments[1], "--help", NULL});
    else
        print_overview(stdout);
    return STATUS_OK;
}

/* Otherwise an output could get the number of standard error, and messages with it. Using one still fails. */
static bool occupy_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/", O_PATH) != stream)
            return false;
    return true;
}

int main(int argc, char **argv)
{
    if (!occupy_closed_streams())
        return STATUS_FAILED;
    console_start();
    const exit_status status = dispatch(argc - 1, argv + 1);
    console_end_progress();
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    console_say(CONSOLE_ERROR, "cannot write standard output: %s", strerror(errno));
    return STATUS_FAILED;
}
