/* The options that several commands share. */
#include "cli/command.h"
#include "cli/support/values.h"

#include <strings.h>

static bool parse_device(cli_settings *settings, const char *text)
{
    static const char *const backends[] = {"auto", "cpu", "cuda", NULL};
    gpu_list *gpus = &settings->gpus;
    *gpus = (gpu_list){0};
    settings->context.device = 0;
    if (scan_word(&text, "cuda:")) {
        settings->context.backend = DWT_BACKEND_CUDA;
        gpus->all = strcasecmp(text, "all") == 0;
        const bool valid = gpus->all || parse_counts(text, gpus->numbers, MAX_GPUS, &gpus->count);
        settings->context.device = gpus->numbers[0]; /* for a single file */
        return valid;
    }
    const int backend = find_name(text, backends);
    settings->context.backend = (dwt_backend)backend;
    return backend >= 0;
}

bool parse_threads(cli_settings *settings, const char *text)
{
    return parse_count(text, 1, 1024, &settings->context.threads);
}

static bool parse_max_pixels(cli_settings *settings, const char *text)
{
    return parse_size(text, &settings->context.max_pixels);
}

static bool parse_max_memory(cli_settings *settings, const char *text)
{
    return parse_size(text, &settings->context.max_memory);
}

static const cli_option general[] = {
    VALUE_OPTION("device", "auto|cpu|cuda[:N[,N...]|:all]",
                 "auto takes whichever finishes first; cuda never falls back (default auto)", parse_device),
    VALUE_OPTION("threads", "1..1024", "default: the cores that this process may use", parse_threads),
    VALUE_OPTION("max-pixels", "N[K|M|G]", "refuse larger pictures (default 16G)", parse_max_pixels),
    VALUE_OPTION("max-memory", "BYTES[K|M|G]", "refuse work that needs more (default: all there is)", parse_max_memory),
    FLAG_OPTION("quiet", "print only errors", quiet),
    FLAG_OPTION("verbose", "also print the device chosen and why, and each stage's time", verbose),
    FLAG_OPTION("help", "print this", help),
};
const option_group general_options = OPTION_GROUP("General", general);

static bool parse_raw(cli_settings *settings, const char *text)
{
    raw_description *raw = &settings->read.raw;
    dwt_extent size;
    if (!scan_extent(&text, &size))
        return false;
    *raw = (raw_description){.width = size.width, .height = size.height, .components = 1};
    if ((scan_word(&text, "x") && !scan_count(&text, &raw->components)) || !scan_word(&text, ","))
        return false;
    raw->is_signed = scan_word(&text, "s");
    raw->is_float = !raw->is_signed && scan_word(&text, "f");
    if ((!raw->is_signed && !raw->is_float && !scan_word(&text, "u")) || !scan_count(&text, &raw->bits))
        return false;
    static const char *const layouts[] = {"planar", "be", "422", "420", "444", NULL};
    uint32_t flags = 0;
    if (*text && !(scan_word(&text, ",") && parse_flags(text, layouts, &flags)))
        return false;
    raw->planar = flags & 1;
    raw->big_endian = flags & 2;
    const bool is_422 = flags & 4, is_420 = flags & 8, is_444 = flags & 16;
    const int stated = is_422 + is_420 + is_444;
    if (stated > 1 || (stated && (!raw->planar || raw->components != 3)))
        return false;
    raw->chroma_dx = is_422 || is_420 ? 2 : is_444;
    raw->chroma_dy = is_420 ? 2 : stated;
    return raw->components > 0 && raw->bits > 0;
}

static bool parse_bits(cli_settings *settings, const char *text)
{
    return parse_count(text, 1, DWT_MAX_BITS, &settings->read.bits);
}

bool parse_no_data(cli_settings *settings, const char *text)
{
    static const char *const rules[] = {"keep", "blend", NULL};
    const int rule = find_name(text, rules);
    settings->blends_no_data = rule == 1;
    return rule >= 0;
}

bool parse_page(cli_settings *settings, const char *text)
{
    settings->read.page = 0;
    settings->pages = strcasecmp(text, "all") == 0 ? PAGE_ALL : PAGE_ONE;
    return settings->pages == PAGE_ALL || parse_count(text, 0, UINT32_MAX, &settings->read.page);
}

static const cli_option input[] = {
    VALUE_OPTION("raw", "WxHxC,{u|s|f}BITS[,planar[,444|422|420]][,be]",
                 "the input is bare samples of 1, 2 or 4 bytes, by default\n"
                 "interleaved and little-endian; for example 512x512x1,s16.\n"
                 "444, 422 and 420 are three planes of YCbCr, coded as they are",
                 parse_raw),
    VALUE_OPTION("bits", "1..32", "the true depth of integers that the input stores in more bits", parse_bits),
    PAGE_OPTION,
};
const option_group input_options = OPTION_GROUP("Input", input);

bool parse_format(cli_settings *settings, const char *text)
{
    scan_word(&text, ".");
    settings->format = text;
    return *text;
}

static bool parse_output_dir(cli_settings *settings, const char *text)
{
    settings->output_dir = text;
    return *text;
}

static bool parse_shard(cli_settings *settings, const char *text)
{
    cli_shard *shard = &settings->shard;
    *shard = (cli_shard){.automatic = strcasecmp(text, "auto") == 0};
    return shard->automatic || (scan_count(&text, &shard->index) && scan_word(&text, "/") &&
                                parse_count(text, 1, UINT32_MAX, &shard->count) && shard->index < shard->count);
}

static const cli_option batch[] = {
    VALUE_OPTION("output-dir", "DIR",
                 "convert every INPUT, a file or a folder, into DIR; whole outputs\n"
                 "are skipped, so a run that was killed is just started again",
                 parse_output_dir),
    FLAG_OPTION("force", "replace outputs that exist", force),
    VALUE_OPTION("shard", "I/N|auto", "take one Nth of the files, I from 0 to N-1; auto asks mpirun or srun",
                 parse_shard),
};
const option_group batch_options = OPTION_GROUP("Many files", batch);
