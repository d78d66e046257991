/*
 * Strips pass through a ring of slots. The writer's thread fills them and writes them, and compresses too whenever it
 * would otherwise wait:
 *
 *     written <= taken <= filled <= written + slot_count
 *
 * The helpers go on between calls, so they compress one lot of rows while the next is decoded.
 */
#include "cli/image/strips.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    STRIP_BYTES = 1 << 19, /* starting afresh this often costs photographs under 0.1% */
    SLOTS_A_THREAD = 2,    /* so that a thread finds another strip while its last awaits its turn to be written */
};

typedef struct strip_slot {
    image_strip strip;
    bool is_done, is_sound;
} strip_slot;

typedef struct strip_helper {
    strip_queue *queue;
    pthread_t thread;
} strip_helper;

struct strip_queue {
    image_writer *writer;
    strip_coder coder;
    strip_slot *slots;
    strip_helper *helpers;
    uint32_t slot_count, helper_count, written;
    uint8_t *last_row; /* of the strip before the one that is being filled */

    pthread_mutex_t lock; /* of what follows, and of each slot's is_done */
    pthread_cond_t has_work, has_result;
    uint32_t filled, taken;
    bool is_ending;
};

uint32_t strip_height_for(const dwt_image *image, size_t line_bytes)
{
    return smaller(STRIP_BYTES / line_bytes + 1, image->height);
}

uint8_t *strip_make_room(image_strip *strip, size_t size)
{
    if (size > strip->capacity - strip->size) {
        const size_t capacity = strip->size + strip->size / 2 + size;
        uint8_t *bytes = realloc(strip->bytes, capacity);
        if (!bytes) {
            (void)report_no_memory(&strip->report);
            return NULL;
        }
        strip->bytes = bytes;
        strip->capacity = capacity;
    }
    return strip->bytes + strip->size;
}

bool strip_append(image_strip *strip, const void *bytes, size_t size)
{
    uint8_t *room = strip_make_room(strip, size);
    if (!room)
        return false;
    memcpy(room, bytes, size);
    strip->size += size;
    return true;
}

/* Called with the lock, which it lets go of meanwhile. */
static void compress_next(strip_queue *queue, uint32_t thread)
{
    assert(queue->taken < queue->filled);
    strip_slot *slot = &queue->slots[queue->taken++ % queue->slot_count];
    pthread_mutex_unlock(&queue->lock);
    slot->is_sound = queue->coder.compress(queue->writer, &slot->strip, thread);
    pthread_mutex_lock(&queue->lock);
    slot->is_done = true;
    pthread_cond_signal(&queue->has_result);
}

static void *help(void *user)
{
    const strip_helper *helper = user;
    strip_queue *queue = helper->queue;
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_ending) {
        if (queue->taken < queue->filled)
            compress_next(queue, 1 + (uint32_t)(helper - queue->helpers));
        else
            pthread_cond_wait(&queue->has_work, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static bool write_oldest(strip_queue *queue)
{
    strip_slot *slot = &queue->slots[queue->written++ % queue->slot_count];
    pthread_mutex_lock(&queue->lock);
    while (!slot->is_done) {
        if (queue->taken < queue->filled)
            compress_next(queue, 0);
        else
            pthread_cond_wait(&queue->has_result, &queue->lock);
    }
    slot->is_done = false;
    pthread_mutex_unlock(&queue->lock);
    return slot->is_sound ? queue->coder.write(queue->writer, &slot->strip)
                          : report_fail(queue->writer->report, "%s", slot->strip.report.error);
}

static bool begin_strip(strip_queue *queue, image_strip *strip, uint32_t top)
{
    const dwt_image *image = &queue->writer->image;
    const uint32_t most_rows = queue->coder.strip_height;
    if (queue->filled - queue->written == queue->slot_count && !write_oldest(queue))
        return false;
    if (!strip->rows)
        strip->rows = malloc((most_rows + queue->coder.needs_row_above) * row_bytes(image));
    if (!strip->rows)
        return report_no_memory(queue->writer->report);
    if (queue->coder.needs_row_above)
        strip->above = memcpy(strip->rows + most_rows * row_bytes(image), queue->last_row, row_bytes(image));
    strip->index = queue->filled;
    strip->top = top;
    strip->height = smaller(most_rows, image->height - top);
    strip->size = 0;
    return true;
}

/* Helpers start as there is work for them. If the system refuses one, the others do its share. */
static void submit_strip(strip_queue *queue, const image_strip *strip)
{
    const size_t stride = row_bytes(&queue->writer->image);
    if (queue->coder.needs_row_above)
        memcpy(queue->last_row, strip->rows + (strip->height - 1) * stride, stride);
    pthread_mutex_lock(&queue->lock);
    queue->filled++;
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    if (queue->filled < queue->writer->threads) {
        strip_helper *helper = &queue->helpers[queue->helper_count];
        helper->queue = queue;
        queue->helper_count += pthread_create(&helper->thread, NULL, help, helper) == 0;
    }
}

static bool write_rows(image_writer *writer, const uint8_t *rows, uint32_t count)
{
    strip_queue *queue = writer->strips;
    const size_t stride = row_bytes(&writer->image);
    const uint32_t end = writer->next_row + count;
    for (uint32_t y = writer->next_row; y < end;) {
        image_strip *strip = &queue->slots[queue->filled % queue->slot_count].strip;
        if (y % queue->coder.strip_height == 0 && !begin_strip(queue, strip, y))
            return false;
        const uint32_t bottom = strip->top + strip->height, copied = smaller(bottom, end) - y;
        memcpy(strip->rows + (y - strip->top) * stride, rows, copied * stride);
        rows += copied * stride;
        y += copied;
        if (y == bottom)
            submit_strip(queue, strip);
    }
    while (end == writer->image.height && queue->written < queue->filled)
        if (!write_oldest(queue))
            return false;
    return true;
}

bool writer_use_strips(image_writer *writer, strip_coder coder)
{
    const dwt_image *image = &writer->image;
    /* A slot has rows and, at worst, as many compressed bytes. */
    const uint64_t slot_bytes = (2 * (uint64_t)coder.strip_height + coder.needs_row_above) * row_bytes(image);
    const uint64_t affordable = writer->max_memory / (SLOTS_A_THREAD * slot_bytes + coder.state_bytes);
    const uint32_t threads =
        smaller(smaller(writer->threads, affordable), (image->height - 1) / coder.strip_height + 1);
    writer->threads = threads ? threads : 1;

    strip_queue *queue = writer->strips = malloc(sizeof *queue);
    if (!queue)
        return report_no_memory(writer->report);
    const uint32_t slot_count = threads > 1 ? SLOTS_A_THREAD * threads : 1;
    *queue = (strip_queue){
        .writer = writer,
        .coder = coder,
        .slots = calloc(slot_count, sizeof *queue->slots),
        .helpers = calloc(writer->threads, sizeof *queue->helpers),
        .slot_count = slot_count,
        .last_row = calloc(1, coder.needs_row_above ? row_bytes(image) : 1),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .has_result = PTHREAD_COND_INITIALIZER,
    };
    writer->write_rows = write_rows;
    return (queue->slots && queue->helpers && queue->last_row) || report_no_memory(writer->report);
}

void strip_queue_free(strip_queue *queue)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->is_ending = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    for (uint32_t i = 0; i < queue->helper_count; i++)
        pthread_join(queue->helpers[i].thread, NULL);
    for (uint32_t i = 0; queue->slots && i < queue->slot_count; i++) {
        free(queue->slots[i].strip.rows);
        free(queue->slots[i].strip.bytes);
    }
    pthread_cond_destroy(&queue->has_result);
    pthread_cond_destroy(&queue->has_work);
    pthread_mutex_destroy(&queue->lock);
    free(queue->last_row);
    free(queue->helpers);
    free(queue->slots);
    free(queue);
}
