#include "daemon/net/receiver.h"

#include <inttypes.h>

#define LEAST_CAPACITY (16 * FS_KIB)

static void follow_tuning(const struct fs_receiver *receiver)
{
    if (!receiver->upload)
        fs_stream_follow_tuning(receiver->admitter.stream);
}

static void start_frame(struct fs_receiver *receiver, const struct fs_header *header)
{
    /* Most of a header is room for its id. */
    memcpy(&receiver->header, header, offsetof(struct fs_header, id) + strlen(header->id) + 1);
    receiver->refused = false;
    receiver->received = 0;
    receiver->upload = fs_recorder_uploading(&receiver->admitter.stream->recorder);
    follow_tuning(receiver);
}

static struct fs_label label_of(const struct fs_receiver *receiver)
{
    const struct fs_shared_settings *settings = receiver->admitter.stream->settings;
    struct fs_stamp stamp = receiver->header.stamp;
    stamp.number += receiver->header.index;
    bool ahead = stamp.has_number && receiver->numbered && stamp.number > receiver->last_number;
    return (struct fs_label){.stream = settings->values->stream,
                             .id = receiver->header.id,
                             .seq = receiver->next_seq,
                             .index = receiver->header.index,
                             .stamp = stamp,
                             .missed = ahead ? stamp.number - receiver->last_number - 1 : 0,
                             .revision = receiver->upload ? 0 : settings->revision,
                             .checked = !receiver->upload && settings->values->check_count,
                             .indexed = receiver->header.indexed,
                             .upload = receiver->upload};
}

static void count_frame(struct fs_receiver *receiver, const struct fs_label *label)
{
    receiver->next_seq++;
    if (label->stamp.has_number) {
        receiver->numbered = true;
        receiver->last_number = label->stamp.number;
    }
}

static void release_frame(struct fs_receiver *receiver)
{
    struct fs_account *account = receiver->admitter.source->account;
    if (receiver->job)
        fs_job_cancel(receiver->job);
    receiver->job = NULL;
    fs_slot_free(&receiver->slot);
    fs_account_end_frame(account);
    fs_account_give(account, receiver->capacity);
    receiver->capacity = 0;
}

/* The frame in hand is answered with the receipt's error. */
static enum fs_receipt_kind refuse(struct fs_receiver *receiver, struct fs_receipt *receipt)
{
    receipt->own_label = label_of(receiver);
    receipt->label = receiver->refused ? NULL : &receipt->own_label;
    if (receipt->label)
        count_frame(receiver, receipt->label);
    receiver->refused = true;
    release_frame(receiver);
    return FS_RECEIPT_ERROR;
}

static enum fs_receipt_kind hand_over(struct fs_receiver *receiver, struct fs_job *job,
                                      struct fs_receipt *receipt)
{
    fs_account_end_frame(receiver->admitter.source->account);
    count_frame(receiver, &job->report.label);
    if (!receiver->upload)
        fs_recorder_claim_taps(&receiver->admitter.stream->recorder, job->plan, job->encoded.compressed.kind,
                               &job->claims);
    if (job->claims) /* a declined frame would spoil a recording */
        job->work.compressed = NULL;
    receipt->job = job;
    return FS_RECEIPT_JOB;
}

/* Admits a frame whose bytes are all there: in an attached buffer, or compressed in the receiver's slot. */
static enum fs_receipt_kind take_whole(struct fs_receiver *receiver, const uint8_t *bytes, size_t size,
                                       const void *mapping, struct fs_receipt *receipt)
{
    const struct fs_admitter *admitter = &receiver->admitter;
    struct fs_encoded encoded;
    struct fs_admission_request request = {.label = label_of(receiver),
                                           .header = &receiver->header,
                                           .mapping = mapping,
                                           .held_bytes = receiver->capacity};
    if (fs_header_compressed(&receiver->header)) {
        bool colour = fs_stream_settings(admitter->stream)->each_channel && !receiver->upload;
        encoded = (struct fs_encoded){.compressed = {.bytes = bytes, .size = size},
                                      .slot = receiver->slot,
                                      .partition = admitter->partition};
        request.encoded = &encoded;
        if (!fs_encoded_probe(&encoded, &receiver->header, colour, admitter->limits->frame_bytes,
                              &receipt->error))
            return refuse(receiver, receipt);
    } else {
        request.pixels = bytes;
    }
    struct fs_job *job = NULL;
    enum fs_admission admission = fs_admit(admitter, &request, &job, &receipt->error);
    if (admission != FS_ADMITTED)
        return admission == FS_DEFERRED ? FS_RECEIPT_DEFERRED : refuse(receiver, receipt);
    receiver->slot = (struct fs_slot){0};
    receiver->capacity = 0;
    return hand_over(receiver, job, receipt);
}

static const struct fs_attachment *find_buffer(const struct fs_receiver *receiver, struct fs_error *error)
{
    if (fs_stream_settings(receiver->admitter.stream)->replies)
        return fs_attachments_find_frames(receiver->admitter.attachments, &receiver->header, error);
    fs_fail(error, FS_BAD_REQUEST,
            "\"buffer\" needs \"replies\": true, because a reply gives a frame's bytes back");
    return NULL;
}

static enum fs_receipt_kind take_attached(struct fs_receiver *receiver, struct fs_receipt *receipt)
{
    struct fs_header *header = &receiver->header;
    const struct fs_attachment *buffer = find_buffer(receiver, &receipt->error);
    if (!buffer) {
        header->indexed = false;
        return refuse(receiver, receipt);
    }
    header->index = receiver->run_index;
    enum fs_receipt_kind kind =
        take_whole(receiver, buffer->memory + header->place.offset + header->index * header->size,
                   header->size, buffer->pinned ? buffer->memory : NULL, receipt);
    if (kind != FS_RECEIPT_DEFERRED)
        receiver->run_index = (receiver->run_index + 1) % header->frames;
    return kind;
}

/* Moves the compressed frame to a slot of at least this size. */
static enum fs_admission grow_slot(struct fs_receiver *receiver, uint64_t bytes, struct fs_error *error)
{
    const struct fs_admitter *admitter = &receiver->admitter;
    enum fs_partition partition = fs_decoders_use_engine(admitter->source->decoders)
                                      ? fs_decoding_partition(admitter->partition, bytes)
                                      : FS_PARTITION_PLAIN;
    /* No two frames have the same size, and each size of slot would be pinned apart. */
    if (partition != FS_PARTITION_PLAIN)
        bytes = (uint64_t)2 << (63 - __builtin_clzll(FS_MAX(bytes, LEAST_CAPACITY) - 1));
    uint64_t capacity = fs_slot_size(bytes), more = capacity - receiver->capacity;
    enum fs_admission admission = fs_admit_bytes(admitter, more, receiver->capacity, error);
    if (admission != FS_ADMITTED)
        return admission;
    receiver->capacity = capacity;
    struct fs_slot grown;
    if (!fs_pool_take(admitter->source->pool, partition, capacity, &grown)) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return FS_REFUSED;
    }
    if (receiver->received)
        memcpy(grown.data, receiver->slot.data, receiver->received);
    fs_slot_free(&receiver->slot);
    receiver->slot = grown;
    return FS_ADMITTED;
}

enum fs_receipt_kind fs_receiver_begin(struct fs_receiver *receiver, const struct fs_header *header,
                                       struct fs_receipt *receipt)
{
    start_frame(receiver, header);
    if (header->payload == FS_PAYLOAD_ATTACHED)
        return take_attached(receiver, receipt);

    enum fs_admission admission;
    if (fs_header_compressed(header)) {
        uint64_t likely = FS_MAX(receiver->likely_bytes, LEAST_CAPACITY);
        admission = grow_slot(receiver, header->size ? header->size : likely, &receipt->error);
    } else {
        struct fs_admission_request request = {.label = label_of(receiver), .header = header};
        admission = fs_admit(&receiver->admitter, &request, &receiver->job, &receipt->error);
    }
    if (admission == FS_DEFERRED)
        return FS_RECEIPT_DEFERRED;
    receiver->active = true;
    return admission == FS_REFUSED ? refuse(receiver, receipt) : FS_RECEIPT_NONE;
}

static uint8_t *next_byte(const struct fs_receiver *receiver)
{
    return (receiver->job ? receiver->job->pixels.data : receiver->slot.data) + receiver->received;
}

struct iovec fs_receiver_room(const struct fs_receiver *receiver)
{
    if (!receiver->active || receiver->refused || receiver->header.payload != FS_PAYLOAD_FOLLOWS)
        return (struct iovec){0};
    return (struct iovec){next_byte(receiver), receiver->header.size - receiver->received};
}

enum fs_receipt_kind fs_receiver_append(struct fs_receiver *receiver, const uint8_t *bytes, size_t count,
                                        struct fs_receipt *receipt)
{
    enum fs_receipt_kind kind = FS_RECEIPT_NONE;
    uint64_t total = receiver->received + count;
    if (!receiver->refused && !receiver->job && total > receiver->capacity) {
        uint64_t doubled = FS_MIN(2 * receiver->capacity, receiver->admitter.limits->frame_bytes);
        enum fs_admission admission = grow_slot(receiver, FS_MAX(total, doubled), &receipt->error);
        if (admission == FS_DEFERRED)
            return FS_RECEIPT_DEFERRED;
        if (admission == FS_REFUSED)
            kind = refuse(receiver, receipt);
    }
    if (!receiver->refused)
        memcpy(next_byte(receiver), bytes, count);
    receiver->received = total;
    return kind;
}

enum fs_receipt_kind fs_receiver_complete(struct fs_receiver *receiver, struct fs_receipt *receipt)
{
    enum fs_receipt_kind kind = FS_RECEIPT_NONE;
    if (receiver->job) {
        kind = hand_over(receiver, receiver->job, receipt);
    } else if (!receiver->refused) {
        follow_tuning(receiver);
        kind = take_whole(receiver, receiver->slot.data, receiver->received, NULL, receipt);
    }
    if (kind == FS_RECEIPT_DEFERRED)
        return kind;
    receiver->job = NULL;
    /* It falls slowly, so that few frames outgrow their slot and are copied. */
    uint64_t likely = FS_MIN(receiver->likely_bytes - receiver->likely_bytes / 32, 2 * receiver->received);
    receiver->likely_bytes =
        receiver->header.jpeg && !receiver->refused ? FS_MAX(receiver->received, likely) : 0;
    receiver->active = false;
    return kind;
}

enum fs_receipt_kind fs_receiver_reject(struct fs_receiver *receiver, const struct fs_header *header,
                                        const struct fs_error *error, struct fs_receipt *receipt)
{
    if (!receiver->active)
        start_frame(receiver, header);
    receiver->active = false;
    if (receiver->refused && !error->fatal)
        return FS_RECEIPT_NONE;
    receipt->error = *error;
    return refuse(receiver, receipt);
}

void fs_receiver_abort(struct fs_receiver *receiver, struct fs_receipt *receipt)
{
    receiver->refused |= !receiver->active;
    receiver->active = false;
    refuse(receiver, receipt);
}

uint64_t fs_receiver_held_bytes(const struct fs_receiver *receiver)
{
    return receiver->job ? receiver->job->charge + receiver->job->block.charge : receiver->capacity;
}
