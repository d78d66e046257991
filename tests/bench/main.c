#include <getopt.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/bench.h"

static const char usage[] =
    "usage: dwt-bench [options] [IMAGE...]\n"
    "  --only REGEX     only the cases whose names match\n"
    "  --pictures DIR   where flower/flower.png and hdr_room.png are (default: as libjxl-testdata installs them)\n"
    "  --no-peer        leave nvJPEG2000 out\n"
    "  --stages         also give the time of each stage on the GPU\n"
    "  --save NAME      write the picture flower, 4k, 8k or tiles to the one file named, as PPM, and time nothing\n";

static regex_t selection;

bool is_selected(const char *name)
{
    return regexec(&selection, name, 0, NULL, 0) == 0;
}

/* Returns whether there is such a device. */
static bool report_device(dwt_backend backend, const char *label)
{
    dwt_context *context = open_context(DWT_BACKEND_CPU, 1, false);
    dwt_device_info info = DWT_DEVICE_INFO_DEFAULTS;
    const bool found = dwt_describe_device(context, backend, 0, &info) == DWT_OK;
    report_text(label, found ? info.name : dwt_context_error(context));
    dwt_context_destroy(context);
    return found;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"only", required_argument, NULL, 'o'}, {"pictures", required_argument, NULL, 'p'},
        {"no-peer", no_argument, NULL, 'n'},    {"stages", no_argument, NULL, 't'},
        {"save", required_argument, NULL, 's'}, {0},
    };
    const char *only = "";
    const char *to_save = NULL;
    gpu_request request = {.with_peer = true};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'o')
            only = optarg;
        else if (option == 'p')
            set_picture_folder(optarg);
        else if (option == 'n')
            request.with_peer = false;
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
        save_as_ppm(pictures_named(to_save), argv[optind]);
        return EXIT_SUCCESS;
    }
    request.images = argv + optind;
    request.image_count = (size_t)(argc - optind);

    /* Both codecs run many streams, which CUDA otherwise folds onto 8 queues. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", false);
    report_device(DWT_BACKEND_CPU, "cpu");
    const bool has_gpu = report_device(DWT_BACKEND_CUDA, "gpu");
    if (has_gpu) {
#ifdef BENCH_CUDA
        bench_gpu_transforms();
        bench_gpu_codecs(&request);
#endif
    }
    bench_transcoding(has_gpu);
    bench_cpu(request.images, request.image_count);
    return EXIT_SUCCESS;
}
