#include "protocol/containers/netpbm.h"

#include "protocol/containers/signature.h"
#include "protocol/requests/header.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum field { SIGNATURE, WIDTH, HEIGHT, SCALE, FIELDS };

void fs_netpbm_start(struct fs_netpbm *netpbm, char kind)
{
    *netpbm = (struct fs_netpbm){.kind = kind, .word = {'P', kind}, .word_bytes = 2, .header_bytes = 2};
}

/* A comment reads as the line end that closes it. */
static bool is_comment(struct fs_netpbm *netpbm, uint8_t byte)
{
    netpbm->in_comment = byte == '#' || (netpbm->in_comment && byte != '\n' && byte != '\r');
    return netpbm->in_comment;
}

static bool is_float(const struct fs_netpbm *netpbm)
{
    return netpbm->kind == 'f' || netpbm->kind == 'F';
}

static bool refuse_word(const struct fs_netpbm *netpbm, struct fs_error *error)
{
    static const char *const expected[] = {[SIGNATURE] = "white space after its first two characters",
                                           [WIDTH] = "a whole number for the width",
                                           [HEIGHT] = "a whole number for the height",
                                           [SCALE] = "a maxval from 1 to 65535"};
    bool scale = netpbm->fields == SCALE && is_float(netpbm);
    return fs_fail(error, FS_BAD_MESSAGE, "the %s header needs %s, not \"%s\"",
                   is_float(netpbm) ? "PFM" : "Netpbm",
                   scale ? "a scale other than 0, such as -1.0" : expected[netpbm->fields], netpbm->word);
}

static bool read_scale(const struct fs_netpbm *netpbm, struct fs_frame *frame)
{
    char *end;
    double scale = strtod(netpbm->word, &end);
    if (end != netpbm->word + netpbm->word_bytes || !isfinite(scale) || scale == 0)
        return false;
    fs_frame_init(frame, netpbm->kind == 'F' ? "rgb32f" : "gray32f", 0, 0);
    frame->format.coding = scale < 0 ? FS_CODING_F32 : FS_CODING_F32_BE;
    frame->bottom_up = true;
    return true;
}

static bool read_maxval(struct fs_netpbm *netpbm, struct fs_frame *frame)
{
    uint64_t maxval;
    if (!fs_digits_value(netpbm->word, netpbm->word_bytes, &maxval) || maxval < 1 || maxval > UINT16_MAX)
        return false;
    fs_frame_init(frame, netpbm->kind == '3' || netpbm->kind == '6' ? "rgb24" : "gray8", 0, 0);
    if (maxval > UINT8_MAX) {
        frame->format.coding = FS_CODING_U16_BE;
        frame->format.bits = 16;
    }
    netpbm->maxval = maxval;
    frame->full_scale = netpbm->maxval;
    return true;
}

static bool read_word(struct fs_netpbm *netpbm, struct fs_frame *frame)
{
    switch (netpbm->fields) {
    case SIGNATURE:
        return netpbm->word_bytes == 2;
    case WIDTH:
        return fs_digits_value(netpbm->word, netpbm->word_bytes, &netpbm->width);
    case HEIGHT:
        return fs_digits_value(netpbm->word, netpbm->word_bytes, &netpbm->height);
    default:
        return is_float(netpbm) ? read_scale(netpbm, frame) : read_maxval(netpbm, frame);
    }
}

static bool take_word_byte(struct fs_netpbm *netpbm, uint8_t byte, struct fs_frame *frame,
                           struct fs_error *error)
{
    if (!fs_is_space(byte)) {
        if (netpbm->word_bytes == sizeof netpbm->word - 1)
            return refuse_word(netpbm, error);
        netpbm->word[netpbm->word_bytes++] = (char)byte;
        netpbm->word[netpbm->word_bytes] = '\0';
    } else if (netpbm->word_bytes) {
        if (!read_word(netpbm, frame))
            return refuse_word(netpbm, error);
        netpbm->word_bytes = 0;
        netpbm->fields++;
    }
    return true;
}

static enum fs_netpbm_step end_header(struct fs_netpbm *netpbm, uint8_t byte, const struct fs_limits *limits,
                                      struct fs_header *header, struct fs_error *error)
{
    if (!fs_header_set_sides(header, netpbm->width, netpbm->height, limits->frame_bytes, error))
        return FS_NETPBM_FAILED;
    if (netpbm->kind == '2' || netpbm->kind == '3') {
        header->payload = FS_PAYLOAD_PIECES;
        netpbm->samples_due = netpbm->width * netpbm->height * (netpbm->kind == '3' ? 3 : 1);
        return FS_NETPBM_DONE;
    }
    /* Only the earlier lines can tell a Windows line end from a first sample of 10. */
    netpbm->awaiting_newline = byte == '\r' && netpbm->crlf;
    return netpbm->awaiting_newline ? FS_NETPBM_MORE : FS_NETPBM_DONE;
}

enum fs_netpbm_step fs_netpbm_header_byte(struct fs_netpbm *netpbm, uint8_t byte,
                                          const struct fs_limits *limits, struct fs_header *header,
                                          struct fs_error *error)
{
    if (netpbm->awaiting_newline)
        return byte == '\n' ? FS_NETPBM_DONE : FS_NETPBM_DONE_BEFORE;
    if (++netpbm->header_bytes > limits->line_bytes) {
        fs_fail(error, FS_TOO_LARGE, "the Netpbm header is past the limit line_bytes, %" PRIu64,
                limits->line_bytes);
        error->fatal = true;
        return FS_NETPBM_FAILED;
    }
    if (byte == '\n')
        netpbm->crlf = netpbm->previous == '\r';
    netpbm->previous = byte;
    if (is_comment(netpbm, byte))
        return FS_NETPBM_MORE;
    if (!take_word_byte(netpbm, byte, &header->frame, error))
        return FS_NETPBM_FAILED;
    return netpbm->fields == FIELDS ? end_header(netpbm, byte, limits, header, error) : FS_NETPBM_MORE;
}

static enum fs_netpbm_step refuse_sample(const struct fs_netpbm *netpbm, struct fs_error *error)
{
    fs_fail(error, FS_BAD_MESSAGE,
            "sample %" PRIu64 " of %" PRIu64
            " in the plain Netpbm frame is not a whole number from 0 to its maxval, %u",
            netpbm->samples + 1, netpbm->samples_due, netpbm->maxval);
    return FS_NETPBM_FAILED;
}

enum fs_netpbm_step fs_netpbm_plain_byte(struct fs_netpbm *netpbm, uint8_t byte, uint8_t *samples,
                                         size_t *filled, struct fs_error *error)
{
    if (is_comment(netpbm, byte))
        return FS_NETPBM_MORE;
    if (byte >= '0' && byte <= '9') {
        netpbm->value = netpbm->value * 10 + (byte - '0');
        netpbm->in_sample = true;
        return netpbm->value <= netpbm->maxval ? FS_NETPBM_MORE : refuse_sample(netpbm, error);
    }
    /* A file that lacks its last line end may run straight into the next message. */
    bool last = netpbm->in_sample && netpbm->samples + 1 == netpbm->samples_due;
    if (!fs_is_space(byte) && !(last && (byte == 'P' || byte == '{' || byte >= 0x80)))
        return refuse_sample(netpbm, error);
    if (!netpbm->in_sample)
        return FS_NETPBM_MORE;
    if (netpbm->maxval > UINT8_MAX)
        samples[(*filled)++] = netpbm->value >> 8;
    samples[(*filled)++] = netpbm->value & 0xFF;
    netpbm->samples++;
    netpbm->value = 0;
    netpbm->in_sample = false;
    return last ? FS_NETPBM_DONE_BEFORE : FS_NETPBM_MORE;
}
