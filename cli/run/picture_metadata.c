#include "cli/run/picture_metadata.h"

#include "cli/metadata/boxes.h"
#include "cli/metadata/part.h"
#include "cli/metadata/sidecars.h"

static bool read_metadata(const cli_picture *picture, image_metadata *metadata, dwt_info *info)
{
    dwt_metadata boxed = DWT_METADATA_DEFAULTS;
    if (!picture->is_coded)
        return reader_metadata(&picture->reader, metadata);
    if (!picture_info(picture, info) || !picture_boxes(picture, &boxed))
        return false;
    metadata_from_boxes(metadata, &boxed);
    metadata_from_info(metadata, info);
    return true;
}

bool keeps_unstated_no_data(const cli_picture *picture, const image_metadata *metadata, dwt_no_data no_data)
{
    return is_deep(&picture->image) && !no_data.rule && !picture->worker->settings->blends_no_data &&
           tags_text(&metadata->tags, TAG_GDAL_NO_DATA);
}

bool picture_metadata(const cli_picture *picture, image_metadata *metadata, dwt_no_data *no_data)
{
    cli_worker *worker = picture->worker;
    const cli_settings *settings = worker->settings;
    /* Half, since writing it out makes a copy. */
    *metadata = (image_metadata){.tags = {.limit = memory_limit(settings) / 2}};
    *no_data = (dwt_no_data){DWT_NO_DATA_UNSTATED, 0};
    dwt_info info = DWT_INFO_DEFAULTS;
    const bool read = read_metadata(picture, metadata, &info) &&
                      (!picture->path || sidecars_read(metadata, picture->path, &worker->report));
    *no_data = metadata_no_data(metadata, settings->blends_no_data ? DWT_NO_DATA_BLEND : DWT_NO_DATA_KEEP);
    if (settings->strip) {
        metadata_free(metadata);
        *metadata = (image_metadata){0};
        worker->report.error[0] = '\0';
        return true;
    }
    if (!read)
        return false;
    const bool shows_colours = picture->is_coded ? info.palette_entries && picture->options.render == DWT_RENDER_PICTURE
                                                 : picture->reader.image.palette && !picture->image.palette;
    if (shows_colours)
        metadata_lose_indices(metadata);
    if (picture->is_coded)
        metadata_fit_part(metadata, &info, &picture->options);
    metadata->lost |= picture->is_coded && picture->mask.size ? KIND_SIDECAR : 0;
    return metadata_check(metadata, &worker->report);
}
