#include "cli/run/worker.h"

static bool print_device(cli_worker *worker, dwt_backend backend, uint32_t index)
{
    dwt_device_info info = DWT_DEVICE_INFO_DEFAULTS;
    if (!worker_check(worker, dwt_describe_device(worker->context, backend, index, &info)))
        return false;
    if (backend == DWT_BACKEND_CPU)
        printf("cpu     %s, %u core%s", info.name, info.processors, plural(info.processors));
    else
        printf("cuda:%-2u %s, compute capability %u.%u, %u multiprocessors", index, info.name, info.capability / 10,
               info.capability % 10, info.processors);
    printf(", %.1f GiB\n", (double)info.memory / 0x1p30);
    return true;
}

static bool print_devices(cli_worker *worker)
{
    bool listed = print_device(worker, DWT_BACKEND_CPU, 0);
    uint32_t count = 0;
    if (dwt_count_devices(worker->context, DWT_BACKEND_CUDA, &count) != DWT_OK)
        printf("cuda    unavailable: %s\n", dwt_context_error(worker->context));
    for (uint32_t i = 0; i < count && listed; i++)
        listed = print_device(worker, DWT_BACKEND_CUDA, i);
    return listed;
}

static exit_status run(cli_settings *settings)
{
    if (settings->file_count > 0)
        return usage_error(settings, "devices takes no files");
    cli_worker worker;
    const bool listed = worker_end_file(&worker, worker_create_light(&worker, settings) && print_devices(&worker));
    worker_destroy(&worker);
    return listed ? STATUS_OK : STATUS_FAILED;
}

const cli_command devices_command = {
    .name = "devices",
    .purpose = "the back ends found, and why CUDA is unavailable if it is",
    .operands = "",
    .description = "Lists the CPU and every GPU under the names that --device takes.",
    .examples = "  dwt-cli devices",
    .groups = {&general_options},
    .run = run,
};
