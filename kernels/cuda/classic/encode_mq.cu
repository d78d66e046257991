/*
 * The MQ coder, with a block a lane and no branch within a chunk.
 *
 * A frame waits for its longest block, whose decisions follow one from another. So two warps share each 32 blocks. One
 * keeps A and the contexts, and turns a chunk of symbols into `steps`: what to add to C, and how far to shift it. The
 * other, a chunk behind, keeps C and writes the bytes.
 *
 * A and Qe are floats, which hold them exactly. Renormalising is then only a matter of replacing the exponent.
 */
#include "kernels/common/classic/encode_planes.h"
#include "kernels/cuda/classic/encode.h"
#include "kernels/cuda/classic/opaque.cuh"
#include "kernels/cuda/launch.cuh"

enum {
    /* Qe has 15 bits, which leaves 9 of its float. A context has its state and MPS there, and a step an exponent. */
    SPARE_BITS = 0x1FF,
    MPS_FLAG = 4,
    STATE_UNIT = 8,
    DECISION_FLAG = SPARE_BITS + 1,
    IDLE_STATE = DWT_RAW_STATE + 1,

    MANTISSA_BITS = 23,
    WHOLE_EXPONENT = 127 + 15, /* of a renormalised A */
    LEAST_WIDTH_OF_SHORT_STEP = DWT_MQ_WHOLE >> 7,

    CHUNK_QUADS = DWT_CHUNK_SYMBOLS / 4,
    REPORT_THREADS = 128,
};

#define EVERY_BYTE 0x01010101u

typedef struct alignas(16) symbol_chunk {
    uint32_t quads[CHUNK_QUADS];
} symbol_chunk;

typedef struct step_chunk {
    uint4 quads[CHUNK_QUADS][DWT_WARP];
    uint32_t last_width[DWT_WARP]; /* A, if the chunk ends a pass; otherwise 0 */
    bool has_long_step;            /* one that may finish two bytes */
} step_chunk;

typedef struct shared_estimates {
    uint32_t successors[2 * DECISION_FLAG / sizeof(uint32_t)]; /* at the byte offsets of transition_of() */
    uint32_t initial[DWT_CONTEXT_IDLE + 1];
} shared_estimates;

typedef uint32_t shared_contexts[DWT_CONTEXT_IDLE + 1][DWT_WARP];

/* From the form of kernels/common/classic/mq.h. */
DWT_DEVICE uint32_t context_from_word(uint32_t word)
{
    const uint32_t state = word / dwt_mq_pack(1, 0, 0) % DWT_MQ_MPS_ESTIMATE;
    return __float_as_uint((float)(word & 0xFFFF)) | state * STATE_UNIT | (dwt_mq_mps(word) ? MPS_FLAG : 0);
}

/* Here a decision of 1 is MPS_FLAG. */
DWT_DEVICE uint32_t transition_of(uint32_t context, uint32_t decision)
{
    return (context & SPARE_BITS) + decision * (DECISION_FLAG / MPS_FLAG);
}

DWT_DEVICE void load_estimates(shared_estimates *estimates, const dwt_classic_tables *tables)
{
    for (unsigned i = threadIdx.x; i < 2 * (IDLE_STATE + 1); i += blockDim.x) {
        const unsigned state = i / 2, mps = i % 2;
        const uint32_t idle = dwt_mq_pack(IDLE_STATE, 0, 0), context = context_from_word(dwt_mq_pack(state, mps, 0));
        const dwt_mq_successors next =
            state == IDLE_STATE ? dwt_mq_successors{idle, idle} : tables->successors[dwt_mq_estimate(state, mps)];
        estimates->successors[transition_of(context, mps * MPS_FLAG) / sizeof(uint32_t)] =
            context_from_word(next.after_mps);
        estimates->successors[transition_of(context, !mps * MPS_FLAG) / sizeof(uint32_t)] =
            context_from_word(next.after_lps);
    }
    if (threadIdx.x <= DWT_CONTEXT_IDLE)
        estimates->initial[threadIdx.x] = context_from_word(
            threadIdx.x == DWT_CONTEXT_IDLE ? dwt_mq_pack(IDLE_STATE, 0, 0) : tables->initial_contexts[threadIdx.x]);
}

DWT_DEVICE void reset_contexts(shared_contexts contexts, const shared_estimates *estimates)
{
    for (unsigned context = 0; context <= DWT_CONTEXT_IDLE; context++)
        contexts[context][dwt_lane()] = estimates->initial[context];
}

/* Where either warp's lane is in its block. */
typedef struct progress {
    unsigned style, pass, passes;
} progress;

DWT_DEVICE bool ends_segment(const progress *block)
{
    return block->pass + 1 == block->passes || dwt_pass_ends_segment(block->style, block->pass);
}

typedef struct narrower {
    const symbol_chunk *next;
    symbol_chunk ahead;
    float width, least_part;
} narrower;

/* Codes a decision, 0 or MPS_FLAG, in *context, and returns its step. */
DWT_DEVICE uint32_t narrow(narrower *mq, const shared_estimates *estimates, uint32_t *context, uint32_t decision)
{
    const uint32_t successor =
        *(const uint32_t *)((const uint8_t *)estimates->successors + transition_of(*context, decision));
    const float qe = __uint_as_float(*context & ~SPARE_BITS), upper = mq->width - qe;
    const bool takes_upper = (upper < qe) == (opaque((*context ^ decision) & MPS_FLAG) != 0);
    const float part = takes_upper ? upper : qe;
    const uint32_t bits = __float_as_uint(part);
    /* Given a condition, the compiler would put off loading the successor until it knew that it was needed. */
    const uint32_t moves = opaque((int32_t)__float_as_uint(part - (float)DWT_MQ_WHOLE) >> 31);
    *context = dwt_blend(moves, successor, *context);
    mq->width = __uint_as_float((bits & ((1 << MANTISSA_BITS) - 1)) | WHOLE_EXPONENT << MANTISSA_BITS);
    mq->least_part = fminf(mq->least_part, part);
    return (takes_upper ? __float_as_uint(qe) : 0) + (bits >> MANTISSA_BITS);
}

/* Symbols are masked four at a time, which leaves one instruction for each. */
DWT_DEVICE uint32_t byte_of(uint32_t quad, unsigned index)
{
    return __byte_perm(quad, 0, 0x4440 + index % 4);
}

DWT_DEVICE uint32_t decision_at(const symbol_chunk *chunk, unsigned index)
{
    return byte_of((chunk->quads[index / 4] & EVERY_BYTE) * MPS_FLAG, index);
}

DWT_DEVICE uint32_t *context_at(shared_contexts contexts, const symbol_chunk *chunk, unsigned index)
{
    const uint32_t doubled = byte_of(chunk->quads[index / 4] & ~EVERY_BYTE, index);
    return (uint32_t *)((uint8_t *)&contexts[0][dwt_lane()] + doubled * (sizeof *contexts / 2));
}

/* Each context is fetched a decision early, and passed on in a register if that decision is in the same one. */
DWT_DEVICE void narrow_symbols(narrower *mq, const symbol_chunk *chunk, const shared_estimates *estimates,
                               shared_contexts contexts, step_chunk *out)
{
    uint32_t steps[4], *home = context_at(contexts, chunk, 0), context = *home;
#pragma unroll
    for (unsigned i = 0; i < DWT_CHUNK_SYMBOLS; i++) {
        uint32_t *next_home = context_at(contexts, chunk, (i + 1) % DWT_CHUNK_SYMBOLS);
        const uint32_t next_context = *next_home;
        steps[i % 4] = narrow(mq, estimates, &context, decision_at(chunk, i));
        *home = context;
        context = next_home == home ? context : next_context;
        home = next_home;
        if (i % 4 == 3)
            out->quads[i / 4][dwt_lane()] = make_uint4(steps[0], steps[1], steps[2], steps[3]);
    }
}

DWT_DEVICE void narrow_chunk(narrower *mq, progress *block, const shared_estimates *estimates, shared_contexts contexts,
                             step_chunk *out)
{
    const bool is_live = block->pass < block->passes;
    symbol_chunk chunk;
#pragma unroll
    for (unsigned i = 0; i < CHUNK_QUADS; i++)
        chunk.quads[i] = is_live ? mq->ahead.quads[i] : DWT_IDLE_SYMBOL * EVERY_BYTE;
    if (is_live)
        mq->ahead = *mq->next++;
    mq->least_part = (float)DWT_MQ_WHOLE;
    narrow_symbols(mq, &chunk, estimates, contexts, out);

    const bool has_long_step = __any_sync(DWT_ALL_LANES, mq->least_part < (float)LEAST_WIDTH_OF_SHORT_STEP);
    const bool ends_pass = is_live && byte_of(chunk.quads[CHUNK_QUADS - 1], 3) == DWT_IDLE_SYMBOL;
    if (dwt_lane() == 0)
        out->has_long_step = has_long_step;
    out->last_width[dwt_lane()] = ends_pass ? (uint32_t)mq->width : 0;
    if (!ends_pass)
        return;
    if (ends_segment(block))
        mq->width = (float)DWT_MQ_WHOLE;
    if (block->style & DWT_STYLE_RESET)
        reset_contexts(contexts, estimates);
    block->pass++;
}

template <bool MAY_BE_LONG> DWT_DEVICE void write_step(dwt_mq_writer *writer, uint32_t step)
{
    const uint32_t addend = (uint32_t)__uint_as_float(step), shift = WHOLE_EXPONENT - (step & 0xFF);
    if (MAY_BE_LONG) {
        dwt_write_step(writer, addend, shift);
    } else {
        dwt_raise_and_shift(writer, addend, shift);
        dwt_close_byte_if(writer, writer->place >= DWT_CLOSING_PLACE);
    }
}

template <bool MAY_BE_LONG> DWT_DEVICE void write_steps(dwt_mq_writer *writer, const step_chunk *in)
{
    uint4 ahead = in->quads[0][dwt_lane()];
#pragma unroll(MAY_BE_LONG ? 1 : CHUNK_QUADS)
    for (unsigned i = 0; i < CHUNK_QUADS; i++) {
        const uint4 steps = ahead;
        ahead = in->quads[(i + 1) % CHUNK_QUADS][dwt_lane()];
        write_step<MAY_BE_LONG>(writer, steps.x);
        write_step<MAY_BE_LONG>(writer, steps.y);
        write_step<MAY_BE_LONG>(writer, steps.z);
        write_step<MAY_BE_LONG>(writer, steps.w);
    }
}

DWT_DEVICE void write_chunk(dwt_mq_writer *writer, progress *block, const step_chunk *in, dwt_pass_mark *marks)
{
    const uint32_t width = in->last_width[dwt_lane()];
    if (in->has_long_step)
        write_steps<true>(writer, in);
    else
        write_steps<false>(writer, in);
    if (!width)
        return;
    if (ends_segment(block))
        dwt_end_segment(writer, width, block->style, block->pass);
    if (marks)
        marks[block->pass] = dwt_mark_pass(writer, width);
    block->pass++;
}

static __global__ void __launch_bounds__(2 * DWT_WARP, 1) code_symbols(const dwt_classic_encode_launch launch)
{
    __shared__ shared_estimates estimates;
    __shared__ shared_contexts contexts;
    __shared__ step_chunk steps[2];
    load_estimates(&estimates, launch.tables);

    const uint32_t index = blockIdx.x * DWT_WARP + dwt_lane();
    const bool has_block = index < launch.slot_count, is_writer = threadIdx.x >= DWT_WARP;
    const dwt_classic_slot slot = launch.slots[min(index, launch.slot_count - 1)];
    dwt_cuda_coded *coded = &launch.coded[slot.block];
    progress block = {launch.blocks[slot.block].style, 0, has_block ? coded->passes : 0u};
    narrower mq = {(const symbol_chunk *)slot.symbols + 1, *(const symbol_chunk *)slot.symbols, (float)DWT_MQ_WHOLE, 0};
    dwt_mq_writer writer = dwt_start_writing(slot.symbols, 0);
    dwt_pass_mark *marks = launch.marks ? launch.marks + slot.first_pass : NULL;
    __syncthreads();
    if (!is_writer)
        reset_contexts(contexts, &estimates);

    unsigned turn = 0;
    do {
        if (!is_writer)
            narrow_chunk(&mq, &block, &estimates, contexts, &steps[turn % 2]);
        else if (turn)
            write_chunk(&writer, &block, &steps[(turn - 1) % 2], marks);
        turn++;
    } while (__syncthreads_or(block.pass < block.passes));

    if (is_writer && has_block) {
        coded->head = coded->tail = slot.symbols + 1;
        coded->head_length = coded->length = writer.start;
    }
}

/* A warp for each block. */
static __global__ void __launch_bounds__(REPORT_THREADS)
    report_passes(const dwt_classic_encode_launch launch, dwt_pass *reports)
{
    if (dwt_warp_in_grid() >= launch.slot_count)
        return;
    const dwt_classic_slot slot = launch.slots[dwt_warp_in_grid()];
    const unsigned style = launch.blocks[slot.block].style, passes = launch.coded[slot.block].passes;
    const dwt_pass_mark *marks = launch.marks + slot.first_pass;
    for (unsigned pass = dwt_lane(); pass < passes; pass += DWT_WARP)
        reports[slot.first_pass + pass] = dwt_pass{dwt_truncation_length(slot.symbols, marks, style, pass, passes),
                                                   launch.gains ? launch.gains[slot.first_pass + pass] : 0};
}

dwt_status dwt_cuda_classic_code(const dwt_cuda_queue *queue, const dwt_classic_encode_launch *launch)
{
    LAUNCH(queue, code_symbols, DIVANDRND(launch->slot_count, DWT_WARP), 2 * DWT_WARP, 0, *launch);
    return DWT_OK;
}

dwt_status dwt_cuda_classic_report(const dwt_cuda_queue *queue, const dwt_classic_encode_launch *launch,
                                   dwt_pass *passes)
{
    LAUNCH(queue, report_passes, DIVANDRND(launch->slot_count, REPORT_THREADS / DWT_WARP), REPORT_THREADS, 0, *launch,
           passes);
    return DWT_OK;
}
