#include "lib/encode/sink.h"

#include <inttypes.h>
#include <string.h>

#include "lib/base/sized.h"
#include "lib/schedule/image.h"

dwt_status dwt_sink_open(dwt_sink *sink, dwt_output *callers, dwt_diag *diag)
{
    *sink = (dwt_sink){.output = DWT_OUTPUT_DEFAULTS, .callers = callers};
    DWT_TRY(dwt_copy_in(&sink->output, callers, "dwt_output", diag));
    sink->output.size = 0;
    dwt_copy_out(callers, &sink->output);
    if (!sink->output.data && !sink->output.write_at)
        return dwt_invalid(diag, "the output has neither data nor write_at");
    return DWT_OK;
}

bool dwt_is_device_output(const dwt_output *callers)
{
    return callers && callers->struct_size > offsetof(dwt_output, memory) && callers->data &&
           callers->memory == DWT_MEMORY_DEVICE;
}

dwt_status dwt_sink_check_memory(dwt_sink *sink, dwt_worker *worker, dwt_diag *diag)
{
    DWT_TRY(dwt_check_memory_kind(sink->output.memory, diag));
    if (!dwt_is_device_output(&sink->output))
        return DWT_OK;
    sink->runtime = worker->runtime;
    return dwt_check_device_memory(worker, sink->output.data, diag);
}

void dwt_sink_begin(dwt_sink *sink, const dwt_file_spec *spec)
{
    sink->size = dwt_head_size(spec);
}

dwt_status dwt_sink_place(dwt_sink *sink, dwt_job *job, uint64_t *offset, dwt_diag *diag)
{
    *offset = sink->size;
    sink->size += job->assembly.size;
    job->coded_memory = sink->runtime ? DWT_MEMORY_DEVICE : DWT_MEMORY_HOST;
    if (sink->output.data) {
        job->destination = sink->size <= sink->output.capacity ? (uint8_t *)sink->output.data + *offset : NULL;
        return DWT_OK;
    }
    job->destination = dwt_arena_take(job->arena, job->assembly.size, 1);
    return job->destination ? DWT_OK : dwt_out_of_memory(diag);
}

static dwt_status write_bytes(const dwt_sink *sink, uint64_t offset, const uint8_t *bytes, size_t size, dwt_diag *diag)
{
    if (sink->runtime)
        return sink->runtime->backend->copy(sink->runtime->options.device, (uint8_t *)sink->output.data + offset, bytes,
                                            size, diag);
    if (sink->output.data)
        memcpy((uint8_t *)sink->output.data + offset, bytes, size);
    else if (!sink->output.write_at(sink->output.user, offset, bytes, size))
        return dwt_fail(diag, DWT_ERROR_IO, "writing %zu bytes at offset %" PRIu64 " failed", size, offset);
    return DWT_OK;
}

dwt_status dwt_sink_deliver(const dwt_sink *sink, const dwt_job *job, uint64_t offset, dwt_diag *diag)
{
    return sink->output.data ? DWT_OK : write_bytes(sink, offset, job->destination, job->assembly.size, diag);
}

dwt_status dwt_sink_close(dwt_sink *sink, const dwt_file_spec *spec, dwt_arena *arena, dwt_diag *diag)
{
    const uint64_t size = sink->size + DWT_TAIL_SIZE;
    sink->output.size = size;
    dwt_copy_out(sink->callers, &sink->output);
    if (sink->output.data && size > sink->output.capacity)
        return dwt_fail(diag, DWT_ERROR_OUTPUT_TOO_SMALL, "the file needs %" PRIu64 " bytes, and the output holds %zu",
                        size, sink->output.capacity);
    uint8_t tail[DWT_TAIL_SIZE];
    const size_t head_size = dwt_head_size(spec);
    uint8_t *head = dwt_arena_take(arena, head_size, 1);
    if (!head)
        return dwt_out_of_memory(diag);
    dwt_write_tail(tail);
    dwt_write_head(spec, size, head);
    DWT_TRY(write_bytes(sink, sink->size, tail, sizeof tail, diag));
    return write_bytes(sink, 0, head, head_size, diag);
}
