#include <getopt.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/bench.h"

static const char usage[] =
    "usage: dwt-bench [options] [IMAGE...]\n"
    "  --only REGEX     only the cases whose names match\n"
    "  --list           print the names of those cases, and time nothing\n"
    "  --pictures DIR   where flower/flower.png, hdr_room.png and coffee.png are (default: as Debian installs them)\n"
    "  --peer           time nvJPEG2000 in the place of libdwt\n"
    "  --no-peer        time libdwt (the default)\n"
    "  --stages         also give the time of each stage on the GPU\n"
    "  --save NAME      write a picture such as 4k or '2k busy' to the one file named, as PNM, and time nothing\n";

static regex_t selection;
static bool only_lists;

bool is_selected(const char *name)
{
    const bool matches = regexec(&selection, name, 0, NULL, 0) == 0;
    if (matches && only_lists)
        puts(name);
    return matches && !only_lists;
}

/* Returns whether there is such a device. */
static bool report_device(dwt_backend backend, const char *label)
{
    dwt_context *context = open_context(DWT_BACKEND_CPU, 1, false);
    dwt_device_info info = DWT_DEVICE_INFO_DEFAULTS;
    const bool found = dwt_describe_device(context, backend, 0, &info) == DWT_OK;
    if (!only_lists)
        report_text(label, found ? info.name : dwt_context_error(context));
    dwt_context_destroy(context);
    return found;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"only", required_argument, NULL, 'o'}, {"pictures", required_argument, NULL, 'p'},
        {"no-peer", no_argument, NULL, 'n'},    {"stages", no_argument, NULL, 't'},
        {"save", required_argument, NULL, 's'}, {"peer", no_argument, NULL, 'e'},
        {"list", no_argument, NULL, 'l'},       {0},
    };
    const char *only = "";
    const char *to_save = NULL;
    gpu_request request = {0};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'o')
            only = optarg;
        else if (option == 'p')
            set_picture_folder(optarg);
        else if (option == 'l')
            only_lists = true;
        else if (option == 'e' || option == 'n')
            request.times_peer = option == 'e';
        else if (option == 't')
            request.with_stages = true;
        else if (option == 's')
            to_save = optarg;
        else
            die("%s", usage);
    }
    if (regcomp(&selection, only, REG_EXTENDED | REG_NOSUB) != 0 || (to_save && optind + 1 != argc))
        die("%s", usage);
    if (to_save) {
        save_as_pnm(pictures_named(to_save), argv[optind]);
        return EXIT_SUCCESS;
    }
    request.images = argv + optind;
    request.image_count = (size_t)(argc - optind);

    /* The peer's many streams are otherwise folded onto 8 queues. CUDA reads this once, when it starts. */
    if (request.times_peer)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", true);
    report_device(DWT_BACKEND_CPU, "cpu");
    const bool has_gpu = report_device(DWT_BACKEND_CUDA, "gpu");
#ifdef BENCH_CUDA
    if (has_gpu && !request.times_peer)
        bench_gpu_transforms();
    if (has_gpu)
        bench_gpu_codecs(&request);
#endif
#ifndef BENCH_NVJPEG2000
    if (request.times_peer)
        note("built without nvJPEG2000");
#endif
    if (!request.times_peer) {
        bench_transcoding(has_gpu);
        bench_cpu(request.images, request.image_count);
    }
    return EXIT_SUCCESS;
}
