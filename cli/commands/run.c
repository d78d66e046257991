/* Becomes another program, with the folder of our libopenjp2.so.7 first on the loader's path. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/support/values.h"

#define LIBRARY "libopenjp2.so.7"

static const char *const devices[] = {"auto", "cpu", "cuda", NULL};

static bool parse_backend(cli_settings *settings, const char *text)
{
    const int backend = find_name(text, devices);
    settings->context.backend = (dwt_backend)backend;
    return backend >= 0;
}

/* It is looked for beside this program, so that an installation can be moved and a build folder works too. */
static bool find_folder(char folder[PATH_MAX])
{
    static const char *const places[] = {DWT_OPENJP2_INSTALLED, "../lib/openjp2"};
    char own[PATH_MAX], path[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return false;
    strrchr(own, '/')[1] = '\0';
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(path, sizeof path, "%s%s/" LIBRARY, places[i][0] == '/' ? "" : own, places[i]);
        if (access(path, R_OK) != 0)
            continue;
        *strrchr(path, '/') = '\0';
        return realpath(path, folder);
    }
    return false;
}

static bool set_environment(const cli_settings *settings, const char *folder)
{
    /* An empty entry would mean the current folder. */
    const char *old = getenv("LD_LIBRARY_PATH");
    char *path, threads[16];
    if (asprintf(&path, "%s%s%s", folder, old && *old ? ":" : "", old ? old : "") < 0)
        return false;
    const bool has_path = setenv("LD_LIBRARY_PATH", path, true) == 0;
    free(path);
    snprintf(threads, sizeof threads, "%u", settings->context.threads);
    return has_path && (!option_stated(settings, "threads") || setenv("OPJ_NUM_THREADS", threads, true) == 0) &&
           (!option_stated(settings, "device") ||
            setenv("DWT_OPENJP2_DEVICE", devices[settings->context.backend], true) == 0);
}

static exit_status run(cli_settings *settings)
{
    if (!settings->file_count)
        return usage_error(settings, "run needs a COMMAND");
    char folder[PATH_MAX];
    if (!DWT_HAS_OPENJP2) {
        console_say(CONSOLE_ERROR, "this libdwt was built without its " LIBRARY "; install the header of OpenJPEG 2.5 "
                                   "(libopenjp2-7-dev), and build it again with -Dopenjp2=enabled");
        return STATUS_FAILED;
    }
    if (!find_folder(folder)) {
        console_say(CONSOLE_ERROR, "libdwt's " LIBRARY " is missing from %s%s", DWT_OPENJP2_INSTALLED,
                    DWT_OPENJP2_INSTALLED[0] == '/' ? "" : ", seen from this program's folder");
        return STATUS_FAILED;
    }
    if (strpbrk(folder, ":;")) {
        console_say(CONSOLE_ERROR, "%s: the loader cannot search a folder whose name has : or ;", folder);
        return STATUS_FAILED;
    }
    console_say(CONSOLE_VERBOSE, "using %s/" LIBRARY, folder);
    if (set_environment(settings, folder))
        execvp(settings->files[0], settings->files);
    const int cause = errno;
    console_say(CONSOLE_ERROR, "cannot run %s: %s", settings->files[0], strerror(cause));
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUN;
}

static const cli_option own[] = {
    VALUE_OPTION("device", "auto|cpu|cuda", "starting CUDA seldom pays for a few pictures (default cpu)",
                 parse_backend),
    VALUE_OPTION("threads", "1..1024",
                 "for a program that does not choose its own\n(default: the cores, for a megapixel or more)",
                 parse_threads),
    FLAG_OPTION("verbose", "print which library is used", verbose),
    FLAG_OPTION("help", "print this", help),
};
static const option_group own_options = OPTION_GROUP("Options", own);

const cli_command run_command = {
    .name = "run",
    .purpose = "another program, with libdwt in the place of OpenJPEG",
    .operands = " [--] COMMAND...",
    .description = "Starts a program that loads " LIBRARY ", such as GDAL, poppler or ImageMagick, on libdwt's.\n"
                   "The status is the program's own; 127 if it is not found, and 126 if it cannot be started.",
    .examples = "  dwt-cli run -- gdal_translate scene.jp2 scene.tif\n"
                "  dwt-cli run -- pdftoppm -png book.pdf page",
    .groups = {&own_options},
    .run = run,
    .takes_command = true,
};
