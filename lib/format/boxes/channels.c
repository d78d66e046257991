/* From components to channels: the palette (pclr), what uses it (cmap), and what each channel means (cdef). */
#include "lib/format/boxes/boxes.h"

enum {
    MOST_BOX_SIZE = 4 << 20, /* more than the fields of any of these boxes can fill in a valid file */
    MOST_PALETTE_SIZE = 64 << 20,
    MAPPING_ENTRY_SIZE = 4,
    NO_CHANNEL = UINT16_MAX,
    MOST_COLOURS = 4,
};

typedef struct palette {
    uint32_t entries, column_count;
    dwt_channel *columns;
} palette;

/* What a cdef box says, as indices of channels. */
typedef struct channel_roles {
    uint32_t colours[MOST_COLOURS];
    uint32_t colour_count;
    uint32_t opacity, opacity_count;
    bool opacity_covers_all, premultiplied;
} channel_roles;

static dwt_status view_box(dwt_source *source, const dwt_box *box, dwt_reader *view)
{
    return dwt_source_view(source, box->offset, DWT_MIN(box->size, (uint64_t)MOST_BOX_SIZE), view);
}

static dwt_status check_image_header(const dwt_frame *frame, const dwt_boxes *boxes, dwt_source *source)
{
    dwt_reader in;
    DWT_TRY(view_box(source, &boxes->image_header, &in));
    const uint32_t height = dwt_get(&in, 4);
    const uint32_t width = dwt_get(&in, 4);
    const uint32_t components = dwt_get(&in, 2);
    if (!in.overrun && (width != dwt_rect_width(frame->area) || height != dwt_rect_height(frame->area) ||
                        components != frame->component_count))
        dwt_warn(source->diag, "the header box says %ux%u with %u components; the codestream's %ux%u with %u is used",
                 width, height, components, dwt_rect_width(frame->area), dwt_rect_height(frame->area),
                 frame->component_count);
    return DWT_OK;
}

/* Some writers state the depth of the indices. Values that do not fit it show that they fill their bytes. */
static void settle_depths(palette *table, int32_t *values, dwt_diag *diag)
{
    bool understated = false;
    for (const dwt_channel *column = table->columns; column < table->columns + table->column_count; column++)
        for (uint32_t entry = 0; entry < table->entries && !column->is_signed; entry++)
            understated |= column->palette[entry] >> column->bits != 0;
    if (understated)
        dwt_warn(diag, "the palette's values do not fit its stated depth, and are taken to fill their bytes");
    for (dwt_channel *column = table->columns; column < table->columns + table->column_count; column++) {
        if (understated)
            column->bits = DIVANDRND(column->bits, 8) * 8;
        const int32_t sign = column->is_signed ? 1 << (column->bits - 1) : 0;
        for (uint32_t entry = 0; entry < table->entries; entry++, values++)
            *values = ((*values & ((1 << column->bits) - 1)) ^ sign) - sign;
    }
}

/* T.800 I.5.3.4. */
static dwt_status read_palette(dwt_source *source, const dwt_box *box, palette *table)
{
    dwt_reader in;
    DWT_TRY(dwt_source_view(source, box->offset, DWT_MIN(box->size, (uint64_t)MOST_PALETTE_SIZE), &in));
    table->entries = dwt_get(&in, box->type == DWT_BOX_UUID ? 4 : 2);
    table->column_count = dwt_get(&in, 1);
    const size_t count = (size_t)table->entries * table->column_count;
    if (count == 0 || count > in.left)
        return dwt_fail(source->diag, DWT_ERROR_CORRUPT, "the palette box cannot hold its %u entries of %u columns",
                        table->entries, table->column_count);
    int32_t *values = dwt_arena_take(source->arena, count, sizeof *values);
    table->columns = dwt_arena_take(source->arena, table->column_count, sizeof(dwt_channel));
    if (!values || !table->columns)
        return dwt_out_of_memory(source->diag);
    for (uint32_t i = 0; i < table->column_count; i++) {
        const uint32_t depth = dwt_get(&in, 1);
        table->columns[i] = (dwt_channel){.bits = (depth & ~DWT_DEPTH_SIGNED) + 1,
                                          .is_signed = depth & DWT_DEPTH_SIGNED,
                                          .palette = values + (size_t)i * table->entries};
        if (table->columns[i].bits > DWT_MAX_FUSED_BITS)
            return dwt_fail(source->diag, DWT_ERROR_UNSUPPORTED, "the palette has %u bits; at most %d are supported",
                            table->columns[i].bits, DWT_MAX_FUSED_BITS);
    }
    for (uint32_t entry = 0; entry < table->entries; entry++)
        for (uint32_t i = 0; i < table->column_count; i++)
            values[(size_t)i * table->entries + entry] = (int32_t)dwt_get(&in, DIVANDRND(table->columns[i].bits, 8u));
    settle_depths(table, values, source->diag);
    return in.overrun ? dwt_fail(source->diag, DWT_ERROR_CORRUPT, "the palette box is too short") : DWT_OK;
}

static dwt_channel direct_channel(const dwt_frame *frame, uint32_t component)
{
    return (dwt_channel){component, frame->components[component].bits, frame->components[component].is_signed, NULL};
}

static dwt_status take_channels(dwt_picture *picture, uint32_t count, const dwt_source *source)
{
    picture->channel_count = count;
    picture->channels = dwt_arena_take(source->arena, count, sizeof(dwt_channel));
    return picture->channels ? DWT_OK : dwt_out_of_memory(source->diag);
}

/* Makes the palette's columns the first channels, in place of `replaced` others. They are indexed by `component`. */
static dwt_status lead_with_palette(dwt_picture *picture, const palette *table, uint32_t component, uint32_t replaced,
                                    const dwt_source *source)
{
    const dwt_channel *rest = picture->channels + replaced;
    const uint32_t rest_count = picture->channel_count - replaced;
    DWT_TRY(take_channels(picture, table->column_count + rest_count, source));
    for (uint32_t i = 0; i < table->column_count; i++) {
        picture->channels[i] = table->columns[i];
        picture->channels[i].component = component;
    }
    memcpy(picture->channels + table->column_count, rest, rest_count * sizeof *rest);
    picture->palette_entries = table->entries;
    return DWT_OK;
}

static dwt_status map_directly(dwt_parsed_file *file, const dwt_source *source)
{
    DWT_TRY(take_channels(&file->picture, file->frame.component_count, source));
    for (uint32_t c = 0; c < file->frame.component_count; c++)
        file->picture.channels[c] = direct_channel(&file->frame, c);
    return DWT_OK;
}

/* Whether the channels that should be the palette's colours all come from one component, yet leave a column unused. */
static bool mapping_is_faulty(const dwt_picture *picture, const palette *table)
{
    const uint32_t colours = picture->space.colour ? dwt_colour_channels(picture->space.colour) : table->column_count;
    const uint32_t leading = DWT_MIN(table->column_count, picture->channel_count);
    uint32_t columns_used = 0;
    for (uint32_t i = 0; i < leading; i++) {
        const dwt_channel *channel = &picture->channels[i];
        if (channel->component != picture->channels->component)
            return false;
        bool is_new = channel->palette;
        for (uint32_t earlier = 0; earlier < i; earlier++)
            is_new &= picture->channels[earlier].palette != channel->palette;
        columns_used += is_new;
    }
    return columns_used < DWT_MIN(colours, table->column_count);
}

/* T.800 I.5.3.5. */
static dwt_status map_palette(dwt_parsed_file *file, const dwt_boxes *boxes, dwt_source *source)
{
    dwt_picture *picture = &file->picture;
    palette table;
    dwt_reader in;
    DWT_TRY(read_palette(source, &boxes->palette, &table));
    DWT_TRY(view_box(source, &boxes->mapping, &in));
    picture->palette_entries = table.entries;
    if (in.left < MAPPING_ENTRY_SIZE) {
        dwt_warn(source->diag, "the palette has no mapping box; it is applied to the first component");
        DWT_TRY(map_directly(file, source));
        return lead_with_palette(picture, &table, 0, 1, source);
    }
    if (in.left / MAPPING_ENTRY_SIZE > DWT_MAX_COMPONENTS)
        return dwt_fail(source->diag, DWT_ERROR_CORRUPT, "the mapping box has over %d channels", DWT_MAX_COMPONENTS);
    DWT_TRY(take_channels(picture, (uint32_t)(in.left / MAPPING_ENTRY_SIZE), source));
    for (uint32_t i = 0; i < picture->channel_count; i++) {
        const uint32_t component = dwt_get(&in, 2);
        const bool indexed = dwt_get(&in, 1);
        const uint32_t column = dwt_get(&in, 1);
        if (component >= file->frame.component_count || (indexed && column >= table.column_count))
            return dwt_fail(source->diag, DWT_ERROR_CORRUPT,
                            "the mapping box takes channel %u from a component or palette column that is not there", i);
        picture->channels[i] = indexed ? table.columns[column] : direct_channel(&file->frame, component);
        picture->channels[i].component = component;
    }
    if (!mapping_is_faulty(picture, &table))
        return DWT_OK;
    dwt_warn(source->diag, "the mapping box leaves out colours of the palette; all are applied");
    return lead_with_palette(picture, &table, picture->channels->component,
                             DWT_MIN(table.column_count, picture->channel_count), source);
}

static channel_roles read_roles(dwt_reader in, uint32_t channel_count)
{
    channel_roles roles = {.colours = {NO_CHANNEL, NO_CHANNEL, NO_CHANNEL, NO_CHANNEL}, .opacity = NO_CHANNEL};
    for (uint32_t left = dwt_get(&in, 2); left > 0; left--) {
        const uint32_t channel = dwt_get(&in, 2);
        const uint32_t type = dwt_get(&in, 2);
        const uint32_t association = dwt_get(&in, 2);
        if (in.overrun || channel >= channel_count)
            continue;
        if (type == DWT_CDEF_COLOUR && association >= 1 && association <= MOST_COLOURS) {
            roles.colours[association - 1] = channel;
            roles.colour_count = DWT_MAX(roles.colour_count, association);
        } else if (type == DWT_CDEF_OPACITY || type == DWT_CDEF_PREMULTIPLIED) {
            /* One channel may be listed once for each colour. */
            roles.opacity_covers_all = channel == roles.opacity || association == DWT_CDEF_WHOLE_PICTURE ||
                                       association == DWT_CDEF_UNSPECIFIED;
            roles.opacity_count += channel != roles.opacity;
            roles.opacity = channel;
            roles.premultiplied = type == DWT_CDEF_PREMULTIPLIED;
        }
    }
    return roles;
}

static bool contains(const uint32_t *list, uint32_t count, uint32_t value)
{
    for (uint32_t i = 0; i < count; i++)
        if (list[i] == value)
            return true;
    return false;
}

/* Lists the colours and then any alpha, and returns their number. */
static uint32_t choose_leaders(dwt_picture *picture, const channel_roles *roles, uint32_t *leaders, dwt_diag *diag)
{
    const uint32_t colours = dwt_colour_channels(picture->space.colour);
    bool complete = true;
    for (uint32_t i = 0; i < colours; i++) {
        leaders[i] = roles->colours[i];
        complete = complete && leaders[i] != NO_CHANNEL && !contains(leaders, i, leaders[i]);
    }
    if (!complete && roles->colour_count)
        dwt_warn(diag, "the channel box does not name each colour once; the colours are taken in their stored order");
    for (uint32_t i = 0; i < colours && !complete; i++)
        leaders[i] = i;
    if (!roles->opacity_count)
        return colours;
    if (roles->opacity_count > 1 || (colours > 1 && !roles->opacity_covers_all) ||
        picture->space.colour == DWT_COLOUR_UNKNOWN || contains(leaders, colours, roles->opacity)) {
        dwt_warn(diag, "the opacity is not one channel for all colours; its channels are given as plain bands");
        return colours;
    }
    picture->alpha = roles->premultiplied ? DWT_ALPHA_PREMULTIPLIED : DWT_ALPHA_STRAIGHT;
    leaders[colours] = roles->opacity;
    return colours + 1;
}

static dwt_status order_channels(dwt_picture *picture, const dwt_box *box, dwt_source *source)
{
    dwt_reader in;
    DWT_TRY(view_box(source, box, &in));
    const channel_roles roles = read_roles(in, picture->channel_count);
    if (picture->space.colour == DWT_COLOUR_UNKNOWN && roles.colour_count == 1)
        picture->space.colour = DWT_COLOUR_GREY;
    if (picture->space.colour == DWT_COLOUR_UNKNOWN && roles.colour_count == 3 && picture->channel_count >= 3)
        picture->space.colour = DWT_COLOUR_RGB;
    uint32_t leaders[MOST_COLOURS + 1];
    const uint32_t leader_count = choose_leaders(picture, &roles, leaders, source->diag);

    const dwt_channel *stored = picture->channels;
    DWT_TRY(take_channels(picture, picture->channel_count, source));
    dwt_channel *next = picture->channels;
    for (uint32_t i = 0; i < leader_count; i++)
        *next++ = stored[leaders[i]];
    for (uint32_t i = 0; i < picture->channel_count; i++)
        if (!contains(leaders, leader_count, i))
            *next++ = stored[i];
    return DWT_OK;
}

static bool same_sampling(dwt_sampling a, dwt_sampling b)
{
    return a.dx == b.dx && a.dy == b.dy;
}

/* Only chroma is ever stored smaller than the first channel, and any fourth beside it is alpha. */
static dwt_colour evident_colour(const dwt_parsed_file *file)
{
    const dwt_frame *frame = &file->frame;
    const dwt_sampling *each = frame->components;
    if (file->coding.colour_transform)
        return DWT_COLOUR_RGB;
    const bool has_chroma =
        (frame->component_count == 3 || (frame->component_count == 4 && same_sampling(each[3], each[0]))) &&
        same_sampling(each[1], each[2]) && !same_sampling(each[1], each[0]) && each[1].dx >= each[0].dx &&
        each[1].dy >= each[0].dy;
    return has_chroma ? DWT_COLOUR_YCC : DWT_COLOUR_UNKNOWN;
}

static void set_colour(dwt_picture *picture, dwt_colour colour)
{
    picture->space.colour = colour;
    picture->space.matrix = colour == DWT_COLOUR_YCC ? DWT_MATRIX_BT601 : DWT_MATRIX_NONE;
}

void dwt_assume_colour(dwt_picture *picture, dwt_colour colour)
{
    if (colour != DWT_COLOUR_UNKNOWN && picture->colour_is_guessed && picture->channel_count >= 3)
        set_colour(picture, colour);
}

static void settle_colour(dwt_parsed_file *file, dwt_diag *diag)
{
    dwt_picture *picture = &file->picture;
    dwt_colour_space *space = &picture->space;
    if (space->method == DWT_COLR_CODE_POINTS && picture->channel_count < 3) {
        set_colour(picture, DWT_COLOUR_GREY);
        space->unsupported = NULL;
    }
    if (space->colour == DWT_COLOUR_UNKNOWN && !space->unsupported && !picture->palette_entries) {
        picture->colour_is_guessed = !file->coding.colour_transform;
        set_colour(picture, evident_colour(file));
    }
    if (dwt_colour_channels(space->colour) > picture->channel_count) {
        dwt_warn(diag, "the colour box needs %u channels and the file has %u; the box is ignored",
                 dwt_colour_channels(space->colour), picture->channel_count);
        *space = DWT_NO_COLOUR_SPACE;
        space->colour = picture->channel_count == 3 ? DWT_COLOUR_UNKNOWN : DWT_COLOUR_GREY;
    }
}

/* The standard boxes describe the indices as grey, which is what other programs show. */
static dwt_status apply_long_palette(dwt_picture *picture, const dwt_box *box, dwt_source *source)
{
    palette table;
    DWT_TRY(read_palette(source, box, &table));
    DWT_TRY(lead_with_palette(picture, &table, picture->channels->component, 1, source));
    picture->space = DWT_NO_COLOUR_SPACE;
    picture->space.colour = table.column_count < 3 ? DWT_COLOUR_GREY : DWT_COLOUR_RGB;
    if (table.column_count == dwt_colour_channels(picture->space.colour) + 1)
        picture->alpha = DWT_ALPHA_STRAIGHT;
    return DWT_OK;
}

dwt_status dwt_describe_picture(dwt_parsed_file *file, const dwt_boxes *boxes, dwt_source *source)
{
    dwt_picture *picture = &file->picture;
    *picture = (dwt_picture){.space = boxes->space,
                             .icc_profile_size = (uint32_t)DWT_MIN(boxes->icc_profile.size, UINT32_MAX)};
    DWT_TRY(check_image_header(&file->frame, boxes, source));
    DWT_TRY(boxes->palette.offset ? map_palette(file, boxes, source) : map_directly(file, source));
    settle_colour(file, source->diag);
    if (boxes->channels.offset)
        DWT_TRY(order_channels(picture, &boxes->channels, source));
    const bool has_long_palette = boxes->long_palette.offset && !boxes->palette.offset;
    return has_long_palette ? apply_long_palette(picture, &boxes->long_palette, source) : DWT_OK;
}

bool dwt_has_coded_colours(const dwt_picture *picture)
{
    const dwt_colour_space *space = &picture->space;
    for (uint32_t i = 0; i < dwt_colour_channels(space->colour); i++)
        if (!dwt_has_plain_levels(space, i, picture->channels[i].bits, picture->channels[i].is_signed))
            return true;
    const bool is_sycc =
        space->colour == DWT_COLOUR_YCC && (space->matrix == DWT_MATRIX_BT601 || space->matrix == DWT_MATRIX_BT470);
    return space->unsupported || (space->matrix && !is_sycc);
}

bool dwt_needs_boxes(const dwt_parsed_file *file)
{
    const dwt_picture *picture = &file->picture;
    for (uint32_t i = 0; i < dwt_colour_channels(picture->space.colour); i++)
        if (picture->channels[i].component != i)
            return true;
    return picture->palette_entries || dwt_has_coded_colours(picture) ||
           (picture->space.colour == DWT_COLOUR_YCC) != (evident_colour(file) == DWT_COLOUR_YCC);
}
