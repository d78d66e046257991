#include "cli/run/existing.h"

#include "cli/metadata/sidecars.h"

#include <string.h>

enum {
    LONGEST_MAGIC = 12
};

typedef enum file_state {
    FILE_SOUND,
    FILE_CUT,
    FILE_UNREADABLE,
    FILE_OF_OTHER_SIZE,
    FILE_LOSSY,
} file_state;

/* Too short to be recognised, but like the start of an output as far as it goes. */
static bool is_stub(const io_source *file)
{
    static const char *const magics[] = {
        "\0\0\0\fjP  \r\n\x87\n", "\xff\x4f\xff\x51", "\x89PNG", "II*", "MM\0*", "PG ML", "P", "\x93NUMPY"};
    static const size_t sizes[] = {12, 4, 4, 4, 4, 5, 1, 6};
    for (size_t i = 0; i < COUNT_OF(magics) && file->size < LONGEST_MAGIC; i++)
        if (memcmp(file->bytes, magics[i], smaller(file->size, sizes[i])) == 0)
            return true;
    return false;
}

static file_state examine_coded(cli_worker *worker, const io_source *file, output_plan plan)
{
    const cli_picture picture = {.worker = worker, .source = file};
    const dwt_input input = picture_input(&picture);
    dwt_info info = DWT_INFO_DEFAULTS;
    const dwt_status status = dwt_read_info(worker->context, &input, &info);
    if (status == DWT_ERROR_TRUNCATED || (status == DWT_OK && info.is_cut))
        return FILE_CUT;
    if (status != DWT_OK || info.lacks_tiles)
        return FILE_UNREADABLE;
    if (info.width != plan.image->width || info.height != plan.image->height)
        return FILE_OF_OTHER_SIZE;
    return plan.is_lossless && !is_reversible(&info) ? FILE_LOSSY : FILE_SOUND;
}

static file_state examine_image(const io_source *file, output_plan plan)
{
    if (plan.format == &format_raw)
        return file->size < image_bytes(plan.image)   ? FILE_CUT
               : file->size > image_bytes(plan.image) ? FILE_OF_OTHER_SIZE
                                                      : FILE_SOUND;
    const image_format *format = image_format_of(file);
    if (format != (plan.format->recognise ? plan.format : &format_pnm))
        return FILE_UNREADABLE;
    if (format->measure(file).is_cut)
        return FILE_CUT;
    image_reader reader;
    if (!reader_open(&reader, file, &(read_options){0}, &(io_report){0}))
        return FILE_UNREADABLE;
    const bool fits = reader.picture.width == plan.image->width && reader.picture.height == plan.image->height;
    reader_close(&reader);
    return fits ? FILE_SOUND : FILE_OF_OTHER_SIZE;
}

static file_state examine(cli_worker *worker, const char *path, output_plan plan)
{
    io_source file;
    if (!source_open(&file, path, &(io_report){0}))
        return FILE_UNREADABLE;
    const bool was_muted = worker->muted;
    worker->muted = true;
    const file_state state = plan.format ? examine_image(&file, plan) : examine_coded(worker, &file, plan);
    const bool is_cut = state == FILE_CUT || (state == FILE_UNREADABLE && is_stub(&file));
    worker->muted = was_muted;
    source_close(&file);
    return is_cut ? FILE_CUT : state;
}

static bool is_older(const struct stat *output, const struct stat *input)
{
    const struct timespec made = output->st_mtim, changed = input->st_mtim;
    return S_ISREG(input->st_mode) &&
           (made.tv_sec != changed.tv_sec ? made.tv_sec < changed.tv_sec : made.tv_nsec < changed.tv_nsec);
}

static output_state to_make(cli_task *task, bool may_replace)
{
    task->outputs.spares_targets = !may_replace;
    task->made++;
    return OUTPUT_TO_MAKE;
}

output_state check_output(cli_worker *worker, cli_task *task, const char *path, output_plan plan)
{
    static const char *const faults[] = {[FILE_SOUND] = "is older than its input",
                                         [FILE_UNREADABLE] = "cannot be read",
                                         [FILE_OF_OTHER_SIZE] = "holds a picture of another size",
                                         [FILE_LOSSY] = "is lossy"};
    const cli_settings *settings = worker->settings;
    if (!settings->output_dir)
        return to_make(task, true);
    /* If the first name was free when the run began, whatever has it now belongs to another input or another run. */
    const bool was_free = task->checked++ == 0 && !task->had_output;
    struct stat status;
    if (was_free || settings->force)
        return to_make(task, !was_free);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return to_make(task, false);
    const file_state state = status.st_size == 0 ? FILE_CUT : examine(worker, path, plan);
    if (state == FILE_CUT)
        return to_make(task, true);
    if (settings->verify)
        return OUTPUT_TO_VERIFY;
    if (state == FILE_SOUND && !is_older(&status, &task->source.identity))
        return OUTPUT_TO_SKIP;
    report_record(&worker->report, "%s exists and %s; it was left as it is, and --force replaces it", path,
                  faults[state]);
    return OUTPUT_IN_THE_WAY;
}

/* Whether what is there is the start of the same text, and so nothing to lose. */
static bool may_be_replaced(const sidecar *file)
{
    struct stat status;
    io_source old;
    if (stat(file->path, &status) != 0 || status.st_size == 0)
        return true;
    if (!source_open(&old, file->path, &(io_report){0}))
        return false;
    const bool same = old.size <= file->text.size && memcmp(old.bytes, file->text.bytes, old.size) == 0;
    source_close(&old);
    return same;
}

bool write_sidecars(cli_worker *worker, cli_task *task, const char *path, image_metadata *metadata, uint32_t bands)
{
    struct stat status;
    if (!metadata->from_sidecars || strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return true;
    const bool spared = task->outputs.spares_targets;
    sidecar files[SIDECARS];
    sidecars_make(files, metadata, path, bands);
    bool written = true;
    task->outputs.spares_targets = false;
    for (const sidecar *file = files; file < files + SIDECARS && written; file++) {
        if (!file->path)
            continue;
        written = !worker->settings->output_dir || worker->settings->force || may_be_replaced(file) ||
                  report_fail(&worker->report, "%s exists and differs; it was left as it is, and --force replaces it",
                              file->path);
        io_sink *sink = written ? sink_open(&task->outputs, file->path, SINK_IN_ORDER) : NULL;
        written = sink && sink_append(sink, file->text.bytes, file->text.size) && sink_close(sink);
    }
    task->outputs.spares_targets = spared;
    sidecars_free(files);
    return written;
}
