/*
 * Tier-2 of the encoder: a tile's tile-parts (T.800 A.4.2) and packets (B.9), as an assembly.
 *
 * A tile-part's header states lengths that are known only after its packets. So its bytes are added to the literals
 * after theirs, and a run that was kept free in front points at them.
 */
#include <assert.h>

#include "lib/format/markers/main_header_write.h"
#include "lib/format/packets/bits.h"
#include "lib/format/packets/packet_single_layer.h"
#include "lib/format/syntax.h"

enum {
    PLT_HEADER_SIZE = 5,
    MOST_PLT_ENTRY_SIZE = 5,
    PLT_ENTRIES = (UINT16_MAX - PLT_HEADER_SIZE) / MOST_PLT_ENTRY_SIZE, /* a segment holds at least this many */
    MOST_PLT_SEGMENTS = 256,
};

typedef struct tile_writer {
    const dwt_file_spec *spec;
    uint32_t tile, part_count;
    dwt_diag *diag;
    dwt_packet_writer packets;
    uint32_t *packet_lengths; /* for PLT, of the open tile-part */
    uint32_t packet_number;

    uint32_t part;
    size_t part_run, part_packets;
    uint64_t part_length;
} tile_writer;

static uint64_t count_packets(const dwt_plan *plan)
{
    uint64_t precincts = 0;
    for (uint32_t c = 0; c < plan->component_count; c++)
        for (uint32_t r = 0; r <= plan->components[c].coding->levels; r++)
            precincts += dwt_rect_area(plan->components[c].resolutions[r].precincts);
    return precincts * plan->coding->layers;
}

static void put_own_coding(dwt_writer *out, const dwt_file_spec *spec, const dwt_plan *plan)
{
    if (spec->tiles_differ && plan->coding != &spec->coding)
        dwt_put_coding(out, spec, plan->coding);
}

uint64_t dwt_tile_overhead_bound(const dwt_file_spec *spec, const dwt_plan *plan)
{
    const uint64_t packets = count_packets(plan);
    const uint64_t padding = 2;
    uint64_t size = packets * (padding + DWT_SOP_SIZE * plan->coding->sop + DWT_MARKER_SIZE * plan->coding->eph);
    size += dwt_parts_per_tile(spec) * (DWT_SOT_SIZE + PLT_HEADER_SIZE + DWT_MARKER_SIZE);
    if (spec->plt)
        size += packets * MOST_PLT_ENTRY_SIZE + packets / PLT_ENTRIES * PLT_HEADER_SIZE;
    for (uint32_t c = 0; c < plan->component_count; c++) {
        const uint32_t end =
            c + 1 < plan->component_count ? plan->components[c + 1].bands->first_block : plan->block_count;
        const uint32_t blocks = end - plan->components[c].bands->first_block;
        size += blocks * dwt_block_header_bound(&plan->components[c], plan->coding->layers);
    }
    dwt_writer coding = {NULL, 0};
    put_own_coding(&coding, spec, plan);
    return size + coding.size;
}

/* Seven bits a byte, the highest first (T.800 A.7.3). */
static void put_packet_length(dwt_writer *out, uint32_t length)
{
    for (unsigned shift = length ? (dwt_bit_length(length) - 1) / 7 * 7 : 0; shift > 0; shift -= 7)
        dwt_put(out, 0x80 | length >> shift, 1);
    dwt_put(out, length & 0x7F, 1);
}

static dwt_status put_plt(tile_writer *writer)
{
    dwt_writer *out = &writer->packets.literals;
    size_t packet = 0;
    for (uint32_t index = 0; packet < writer->part_packets; index++) {
        if (index == MOST_PLT_SEGMENTS)
            return dwt_fail(writer->diag, DWT_ERROR_INVALID_ARGUMENT,
                            "tile %u has more packets than PLT can list; use larger precincts or smaller tiles",
                            writer->tile);
        const size_t start = dwt_begin_segment(out, DWT_PLT);
        dwt_put(out, index, 1);
        while (packet < writer->part_packets && out->size - start + MOST_PLT_ENTRY_SIZE <= UINT16_MAX)
            put_packet_length(out, writer->packet_lengths[packet++]);
        dwt_end_segment(out, start);
    }
    return DWT_OK;
}

/* Ends the open tile-part and opens the next. */
static dwt_status end_part(tile_writer *writer)
{
    dwt_assembly *assembly = &writer->packets.job->assembly;
    dwt_writer *out = &writer->packets.literals;
    const size_t from = out->size;
    const size_t segment = dwt_begin_segment(out, DWT_SOT);
    dwt_put(out, writer->spec->first_tile + writer->tile, 2);
    const size_t length_field = out->size;
    dwt_put(out, 0, 4);
    dwt_put(out, writer->part, 1);
    dwt_put(out, writer->part_count, 1);
    dwt_end_segment(out, segment);
    put_own_coding(out, writer->spec, &writer->packets.job->plan);
    DWT_TRY(put_plt(writer));
    dwt_put(out, DWT_SOD, 2);

    const uint64_t length = writer->part_length + out->size - from;
    if (length > UINT32_MAX || out->size > UINT32_MAX)
        return dwt_fail(writer->diag, DWT_ERROR_INVALID_ARGUMENT,
                        "tile %u takes more than the 4 GB that a tile-part can hold; use smaller tiles", writer->tile);
    dwt_put_at(out, length_field, (uint32_t)length, 4);
    assembly->runs[writer->part_run] = (dwt_run){DWT_RUN_LITERAL, (uint32_t)from, (uint32_t)(out->size - from)};
    assembly->size += length;
    if (writer->spec->part_lengths)
        writer->spec->part_lengths[(size_t)writer->tile * writer->part_count + writer->part] = length;

    if (++writer->part < writer->part_count)
        writer->part_run = assembly->run_count++;
    writer->part_length = writer->part_packets = 0;
    return DWT_OK;
}

static dwt_status write_packet(tile_writer *writer, const dwt_packet *packet)
{
    dwt_assembly *assembly = &writer->packets.job->assembly;
    dwt_writer *out = &writer->packets.literals;
    const size_t from = out->size;
    /* Headers with no body between them share a run. */
    const size_t last = assembly->run_count - 1;
    if (last == writer->part_run || assembly->runs[last].block != DWT_RUN_LITERAL)
        assembly->runs[assembly->run_count++] = (dwt_run){DWT_RUN_LITERAL, (uint32_t)from, 0};
    dwt_run *header = &assembly->runs[assembly->run_count - 1];

    if (writer->spec->coding.sop) {
        const size_t segment = dwt_begin_segment(out, DWT_SOP);
        dwt_put(out, writer->packet_number++, 2);
        dwt_end_segment(out, segment);
    }
    if (!dwt_write_single_layer_header(&writer->packets, packet) && !dwt_write_packet_header(&writer->packets, packet))
        return dwt_out_of_memory(writer->diag);
    if (writer->spec->coding.eph)
        dwt_put(out, DWT_EPH, 2);

    header->length += (uint32_t)(out->size - from);
    const uint64_t length = out->size - from + writer->packets.body_size;
    writer->part_length += length;
    if (writer->packets.job->layer_bytes)
        writer->packets.job->layer_bytes[packet->layer] += length;
    if (writer->spec->plt)
        writer->packet_lengths[writer->part_packets++] = (uint32_t)length;
    return DWT_OK;
}

dwt_status dwt_write_tile(const dwt_file_spec *spec, uint32_t tile, dwt_job *job, dwt_diag *diag)
{
    const dwt_plan *plan = &job->plan;
    const uint64_t packets = count_packets(plan);
    const uint32_t part_count = dwt_parts_per_tile(spec);
    /* A block's run is stored before it is known to count, hence one more. */
    const uint64_t runs = (uint64_t)plan->block_count * plan->coding->layers + packets + part_count + 1;
    job->assembly = (dwt_assembly){
        .literals = dwt_arena_take(job->arena, dwt_tile_overhead_bound(spec, plan) + DWT_BIT_WRITER_SLACK, 1),
        .runs = dwt_arena_take(job->arena, runs, sizeof(dwt_run)),
        .run_count = 1,
    };
    tile_writer writer = {
        .spec = spec,
        .tile = tile,
        .part_count = part_count,
        .diag = diag,
        .packets = {.job = job, .literals = {job->assembly.literals, 0}},
        .packet_lengths = dwt_arena_take(job->arena, spec->plt ? packets : 0, sizeof(uint32_t)),
    };
    if (!job->assembly.literals || !job->assembly.runs || !writer.packet_lengths)
        return dwt_out_of_memory(diag);

    dwt_packet_order order;
    DWT_TRY(dwt_packet_order_start(&order, plan, job->arena, diag));
    for (;;) {
        const dwt_packet *packet;
        DWT_TRY(dwt_next_packet(&order, &packet));
        const uint32_t part = !packet ? part_count
                              : part_count == 1
                                  ? 0
                                  : dwt_part_of_packet(spec, order.progressions_begun - 1, packet->component,
                                                       packet->resolution_index, packet->layer);
        while (writer.part < part)
            DWT_TRY(end_part(&writer));
        if (!packet)
            break;
        DWT_TRY(write_packet(&writer, packet));
    }
    assert(job->assembly.run_count <= runs && writer.part == part_count);
    job->assembly.literal_size = writer.packets.literals.size;
    return DWT_OK;
}
