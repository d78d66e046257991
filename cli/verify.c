#include "cli/verify.h"

#include "cli/difference.h"
#include "cli/profile.h"

#include <inttypes.h>

static bool judge(const picture_difference *found, double psnr, const cli_settings *settings, io_report *report)
{
    const dwt_encode_options *options = &settings->encode;
    if (!lossy_option(settings, 0) && found->count > 0)
        return report_fail(report, "%" PRIu64 " samples differ, the one at (%u, %u) in component %u by %u",
                           found->count, found->peak_x, found->peak_y, found->peak_component, found->peak);
    if (psnr < options->psnr - 1e-9)
        return report_fail(report, "its PSNR is %.3f dB, short of %g", psnr, options->psnr);
    return true;
}

static bool check_written(cli_picture *original, const io_source *written, double *psnr)
{
    cli_worker *worker = original->worker;
    cli_picture decoded;
    if (!picture_open_coded(&decoded, worker, written, DWT_RENDER_PICTURE))
        return false;
    decoded.role = BUFFER_CHECK;
    picture_difference found;
    const bool measured = same_size(&decoded.image, &original->image) && same_depth(&decoded.image, &original->image)
                              ? measure_difference(&found, &decoded, original)
                              : report_fail(&worker->report, "its size or depth is not the input's");
    picture_close(&decoded);
    if (!measured)
        return false;
    *psnr = difference_psnr(&found, &original->image);
    return judge(&found, *psnr, worker->settings, &worker->report);
}

bool verify_output(cli_picture *original, io_sink *sink, double *psnr)
{
    io_source written;
    if (!sink_read_back(sink, &written))
        return false;
    const bool verified = check_written(original, &written, psnr);
    source_close(&written);
    if (verified)
        return true;
    io_report *report = &original->worker->report;
    const io_report cause = *report;
    report->error[0] = '\0';
    return report_fail(report, "the output failed --verify, and was not kept: %s", cause.error);
}
