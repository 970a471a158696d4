#include "daemon/net/receiver.h"

#include "daemon/batch/admission.h"
#include "daemon/net/connection.h"
#include "stats/clock.h"

#include <inttypes.h>

#define FIRST_JPEG_CAPACITY (16 * FS_KIB)

static void hold_label(struct fs_receiver *intake, const struct fs_header *header)
{
    /* Most of a header is room for its id. */
    memcpy(&intake->header, header, offsetof(struct fs_header, id) + strlen(header->id) + 1);
}

static struct fs_label label_of(const struct fs_connection *connection)
{
    const struct fs_receiver *intake = &connection->intake;
    return (struct fs_label){.stream = connection->settings->values.stream,
                             .id = intake->header.id,
                             .seq = intake->next_seq,
                             .index = intake->header.index,
                             .indexed = intake->header.indexed};
}

static void release_frame(struct fs_connection *connection)
{
    struct fs_receiver *intake = &connection->intake;
    struct fs_server *server = connection->server;
    if (intake->job)
        fs_admission_cancel(connection, intake->job);
    intake->job = NULL;
    fs_pool_give(server->pool, &intake->jpeg);
    fs_budget_stop_waiting(&server->budget, &connection->account);
    fs_budget_give(&server->budget, &connection->account, intake->jpeg_capacity);
    intake->jpeg_capacity = 0;
}

/* Answers the frame in hand with an error. */
static void refuse(struct fs_connection *connection, const struct fs_error *error)
{
    if (error->fatal) {
        connection->intake.active = true;
        fs_connection_end_input(connection, error);
        return;
    }
    struct fs_label label = label_of(connection);
    release_frame(connection);
    fs_reply_queue_add_error(connection, &label, error);
    connection->intake.next_seq++;
    connection->intake.refused = true;
}

static void send_on(struct fs_connection *connection, struct fs_job *job)
{
    struct fs_receiver *intake = &connection->intake;
    job->report.time_us = fs_clock_us(CLOCK_REALTIME);
    job->completed_at = fs_now();
    if (!connection->order.pending && !job->jpeg.bytes && connection->loop->load == 1)
        fs_busy_poll_frame_came(&connection->loop->busy_poll, job->completed_at, job->task.work);
    fs_reply_queue_add_frame(connection, job);
    STAILQ_INSERT_TAIL(&intake->ready, &job->task, link);
    intake->next_seq++;
}

static bool probe(const struct fs_connection *connection, struct fs_job_jpeg *jpeg, struct fs_error *error)
{
    if (!fs_jpeg_probe(jpeg->bytes, jpeg->size, connection->settings->values.each_channel, &jpeg->shape,
                       error))
        return false;
    const struct fs_frame *claimed = &connection->intake.header.frame, *found = &jpeg->shape.frame;
    if ((claimed->width && claimed->width != found->width) ||
        (claimed->height && claimed->height != found->height))
        return fs_fail(error, FS_BAD_FRAME,
                       "the JPEG is %" PRIu32 "x%" PRIu32
                       ", which contradicts the width or height in its header",
                       found->width, found->height);
    if (fs_frame_bytes(found) > connection->limits.frame_bytes)
        return fs_fail(error, FS_TOO_LARGE,
                       "the JPEG is %" PRIu32 "x%" PRIu32 ": decoded, it is over the limit of %" PRIu64
                       " bytes (frame_bytes)",
                       found->width, found->height, connection->limits.frame_bytes);
    return true;
}

/* Admits and sends on a frame whose bytes are all there: in an attached buffer, or a JPEG in the intake's
 * slot. */
static bool take_whole(struct fs_connection *connection, const uint8_t *bytes, size_t size,
                       const void *mapping)
{
    struct fs_receiver *intake = &connection->intake;
    struct fs_job_jpeg jpeg = {.bytes = bytes, .size = size, .slot = intake->jpeg};
    struct fs_admission_request request = {
        .label = label_of(connection), .header = &intake->header, .held_bytes = intake->jpeg_capacity};
    if (intake->header.jpeg) {
        request.jpeg = &jpeg;
    } else {
        request.pixels = bytes;
        request.mapping = mapping;
    }
    struct fs_error error;
    struct fs_job *job = NULL;
    enum fs_admission admission = FS_REFUSED;
    if (!request.jpeg || probe(connection, &jpeg, &error))
        admission = fs_admit(connection, &request, &job, &error);

    if (admission == FS_ADMITTED) {
        intake->jpeg = (struct fs_slot){0};
        intake->jpeg_capacity = 0;
        send_on(connection, job);
    } else if (admission == FS_REFUSED) {
        refuse(connection, &error);
    }
    return admission != FS_DEFERRED;
}

static bool take_attached(struct fs_connection *connection)
{
    struct fs_receiver *intake = &connection->intake;
    struct fs_header *header = &intake->header;
    struct fs_error error;
    const struct fs_attachment *buffer = fs_attachments_find_frames(connection, header, &error);
    if (!buffer) {
        header->indexed = false;
        refuse(connection, &error);
        return true;
    }
    if (intake->run_index && fs_writer_full(connection))
        return false;
    header->index = intake->run_index;
    if (!take_whole(connection, buffer->memory + header->place.offset + header->index * header->size,
                    header->size, buffer->pinned ? buffer->memory : NULL))
        return false;
    intake->run_index = (intake->run_index + 1) % header->frames;
    return true;
}

/* Moves the JPEG to a slot of at least this size. */
static enum fs_admission grow_jpeg(struct fs_connection *connection, uint64_t bytes, struct fs_error *error)
{
    struct fs_receiver *intake = &connection->intake;
    struct fs_server *server = connection->server;
    uint64_t capacity = fs_slot_size(bytes), more = capacity - intake->jpeg_capacity;
    enum fs_admission admission = fs_admit_bytes(connection, more, intake->jpeg_capacity, error);
    if (admission != FS_ADMITTED)
        return admission;
    intake->jpeg_capacity = capacity;
    struct fs_slot grown;
    if (!fs_pool_take(server->pool, FS_PARTITION_PLAIN, capacity, &grown)) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return FS_REFUSED;
    }
    if (intake->received)
        memcpy(grown.data, intake->jpeg.data, intake->received);
    fs_pool_give(server->pool, &intake->jpeg);
    intake->jpeg = grown;
    return FS_ADMITTED;
}

bool fs_receiver_begin(struct fs_connection *connection, const struct fs_header *header)
{
    struct fs_receiver *intake = &connection->intake;
    hold_label(intake, header);
    intake->refused = false;
    intake->received = 0;
    if (header->payload == FS_PAYLOAD_ATTACHED)
        return take_attached(connection);

    struct fs_error error;
    enum fs_admission admission;
    if (header->jpeg) {
        admission = grow_jpeg(
            connection, header->size ? header->size : FS_MAX(intake->last_jpeg_bytes, FIRST_JPEG_CAPACITY),
            &error);
    } else {
        struct fs_admission_request request = {.label = label_of(connection), .header = header};
        admission = fs_admit(connection, &request, &intake->job, &error);
    }
    if (admission == FS_DEFERRED)
        return false;
    intake->active = true;
    intake->started_at = connection->input.progress_at;
    if (admission == FS_REFUSED)
        refuse(connection, &error);
    return true;
}

static uint8_t *next_byte(const struct fs_receiver *intake)
{
    return (intake->job ? intake->job->pixels.data : intake->jpeg.data) + intake->received;
}

struct iovec fs_receiver_room(const struct fs_receiver *intake)
{
    if (!intake->active || intake->refused || intake->header.payload != FS_PAYLOAD_FOLLOWS)
        return (struct iovec){0};
    return (struct iovec){next_byte(intake), intake->header.size - intake->received};
}

bool fs_receiver_append(struct fs_connection *connection, const uint8_t *bytes, size_t count)
{
    struct fs_receiver *intake = &connection->intake;
    uint64_t total = intake->received + count;
    if (!intake->refused && !intake->job && total > intake->jpeg_capacity) {
        struct fs_error error;
        uint64_t doubled = FS_MIN(2 * intake->jpeg_capacity, connection->limits.frame_bytes);
        enum fs_admission admission = grow_jpeg(connection, FS_MAX(total, doubled), &error);
        if (admission == FS_DEFERRED)
            return false;
        if (admission == FS_REFUSED)
            refuse(connection, &error);
    }
    if (!intake->refused)
        memcpy(next_byte(intake), bytes, count);
    intake->received = total;
    return true;
}

bool fs_receiver_complete(struct fs_connection *connection)
{
    struct fs_receiver *intake = &connection->intake;
    if (intake->job) {
        send_on(connection, intake->job);
        intake->job = NULL;
    } else if (!intake->refused && !take_whole(connection, intake->jpeg.data, intake->received, NULL)) {
        return false;
    }
    intake->last_jpeg_bytes = intake->header.jpeg && !intake->refused ? intake->received : 0;
    intake->active = false;
    return true;
}

void fs_receiver_reject(struct fs_connection *connection, const struct fs_header *header,
                        const struct fs_error *error)
{
    struct fs_receiver *intake = &connection->intake;
    if (!intake->active) {
        hold_label(intake, header);
        intake->refused = false;
    }
    if (!intake->refused || error->fatal)
        refuse(connection, error);
    intake->active = false;
}

void fs_receiver_abort(struct fs_connection *connection, const struct fs_error *error)
{
    struct fs_receiver *intake = &connection->intake;
    struct fs_label label = label_of(connection);
    release_frame(connection);
    if (error)
        fs_reply_queue_add_error(connection, intake->active && !intake->refused ? &label : NULL, error);
    intake->active = false;
}

void fs_receiver_submit(struct fs_connection *connection)
{
    fs_pipeline_submit(connection->server->pipeline, &connection->source, &connection->intake.ready);
}
