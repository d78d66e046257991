#include "cli/commands/conversion.h"

#include "cli/io/paths.h"
#include "cli/run/batch.h"

#include <string.h>

static exit_status check_operands(const cli_settings *settings, const cli_converter *converter)
{
    if (settings->output_dir)
        return settings->file_count > 0 ? STATUS_OK : usage_error(settings, "--output-dir needs at least one INPUT");
    if (settings->shard.count || settings->shard.automatic)
        return usage_error(settings, "--shard needs --output-dir");
    if (settings->file_count == 2 && settings->pages == PAGE_ALL && strcmp(settings->files[1], "-") == 0)
        return usage_error(settings, "--page all writes several files, which standard output cannot hold");
    if (settings->file_count == 2)
        return STATUS_OK;
    return usage_error(settings, "%s needs an INPUT and an OUTPUT, but %zu file%s given%s", settings->command->name,
                       settings->file_count, settings->file_count == 1 ? " was" : "s were",
                       settings->file_count > 2 && converter->reads ? "; for many files use --output-dir" : "");
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static exit_status choose_format(cli_settings *settings, const cli_converter *converter)
{
    if (settings->format)
        return converter->writes(settings->format)
                   ? STATUS_OK
                   : usage_error(settings, "--format takes %s, not '%s'", converter->formats, settings->format);
    const bool unnamed = settings->output_dir || strcmp(settings->files[1], "-") == 0;
    settings->format = unnamed ? converter->default_format(settings) : path_extension(settings->files[1]);
    if (converter->writes(settings->format))
        return STATUS_OK;
    const char *input = settings->files[0], *output = settings->files[1];
    if (converter->reads && (is_folder(input) || is_folder(output) || !*path_name(output)))
        return usage_error(settings, "for a folder, use: dwt-cli %s --output-dir %s %s", settings->command->name,
                           output, input);
    return usage_error(settings, "%s: %s writes %s; give the output one of those extensions, or use --format", output,
                       settings->command->name, converter->formats);
}

static exit_status convert_one(const cli_settings *settings, const cli_converter *converter)
{
    cli_worker worker;
    cli_task task = {.input = settings->files[0], .output = settings->files[1]};
    const bool converted = worker_create(&worker, settings, &settings->context, NULL)
                               ? convert_file(&worker, converter, &task, CONSOLE_SUMMARY)
                               : worker_end_file(&worker, false);
    worker_destroy(&worker);
    return converted ? STATUS_OK : STATUS_FAILED;
}

exit_status run_conversion(cli_settings *settings, const cli_converter *converter)
{
    sinks_start();
    exit_status status = check_operands(settings, converter);
    if (status == STATUS_OK)
        status = choose_format(settings, converter);
    if (status == STATUS_OK && converter->prepare)
        status = converter->prepare(settings);
    if (status != STATUS_OK)
        return status;
    return settings->output_dir ? convert_many(settings, converter) : convert_one(settings, converter);
}
