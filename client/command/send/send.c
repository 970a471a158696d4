/* framestat send. Files that are sure to give whole frames go back to back on one connection, so they are
 * measured side by side and `motion` compares them. Any other input has a connection to itself. */
#include "client/command/display.h"
#include "client/command/frames/container.h"
#include "client/command/options/checks.h"
#include "client/command/options/options.h"
#include "client/command/options/settings.h"
#include "client/command/progress.h"
#include "client/command/references/uploads.h"
#include "client/command/send/csv.h"
#include "client/command/send/feed.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct sender {
    const char *socket;
    cJSON *settings;
    struct fs_raw raw;
    struct fs_whole first_number;
    struct fs_uploads uploads;
    bool as_csv;
    struct fs_csv *csv;
    bool judged; /* its rows have a verdict */
    struct fs_input *inputs;
    size_t count;
    size_t answering; /* the input that the next reply belongs to */
    size_t next;      /* the first that hasn't been sent */
    framestat_client *shared;
    bool cut_off; /* a fatal error has ended the connection in use */
    bool failed, output_is_terminal;
    bool misused; /* an input has no place for an option */
    struct fs_progress progress;
    uint64_t rejected; /* frames that failed a check */
};

static framestat_client *connect_sender(struct sender *sender)
{
    framestat_client *client = fs_connect(sender->socket);
    fs_apply_settings(client, sender->settings);
    if (sender->as_csv && !sender->csv) {
        cJSON *settings = fs_applied_settings(client);
        sender->csv = fs_csv_open(settings);
        sender->judged = cJSON_GetArraySize(fs_member(settings, "checks"));
        cJSON_Delete(settings);
    }
    fs_uploads_send(&sender->uploads, client);
    return client;
}

static void print_line(struct sender *sender, const struct fs_input *input, const char *reply, size_t length)
{
    if (sender->output_is_terminal)
        fs_progress_hide(&sender->progress);
    char *name = fs_need(fs_quote(input->name));
    length -= length > 0; /* the closing brace */
    if (sender->csv) {
        char *line = fs_print_text("%.*s,\"file\":%s}", (int)length, reply, name);
        fs_csv_add(sender->csv, line);
        free(line);
    } else {
        fwrite(reply, 1, length, stdout);
        printf(",\"file\":%s}\n", name);
    }
    free(name);
}

static void complain(struct sender *sender, const struct fs_input *input, const char *problem)
{
    fs_progress_hide(&sender->progress);
    fs_flush_output();
    fs_say("%s: %s", input->name, problem);
    sender->failed = true;
}

/* For a fault that the daemon has no line for. A table is read without the messages, so it gets a row. */
static void fail_file(struct sender *sender, const struct fs_input *input, const char *problem)
{
    if (sender->csv) {
        char *message = fs_need(fs_quote(problem));
        char *line = fs_print_text("{\"type\":\"error\",\"message\":%s%s}", message,
                                   sender->judged ? ",\"pass\":false" : "");
        print_line(sender, input, line, strlen(line));
        free(line);
        free(message);
    }
    complain(sender, input, problem);
}

static void print_reply(struct sender *sender, struct fs_input *input, const char *reply, size_t length)
{
    /* Decoded frames each have a header of their own, so the daemon doesn't count them. */
    char *indexed =
        input->kind ? fs_print_text("%.*s,\"index\":%" PRIu64 "}", (int)length - 1, reply, input->answered)
                    : NULL;
    print_line(sender, input, indexed ? indexed : reply, indexed ? strlen(indexed) : length);
    free(indexed);
    input->answered++;
    if (fs_line_has_type(reply, "frame")) {
        sender->progress.frames++;
        sender->rejected += strstr(reply, ",\"pass\":false") != NULL;
    }
    if (!fs_line_has_type(reply, "error"))
        return;

    cJSON *error = cJSON_Parse(reply);
    char *problem = fs_reword_refusal(fs_string(error, "message"));
    complain(sender, input, problem);
    free(problem);
    if (strcmp(fs_string(error, "code"), "shutdown") == 0)
        fs_die(FS_EXIT_CONNECTION, "framestatd stopped before all the input was measured");
    sender->cut_off = cJSON_IsTrue(fs_member(error, "fatal"));
    cJSON_Delete(error);
}

/* Prints replies until none comes in time, none is due, or the connection ends, which is -EPIPE. */
static int take_replies(struct sender *sender, framestat_client *client, int timeout_ms)
{
    while (sender->answering < sender->next && !sender->cut_off) {
        struct fs_input *input = &sender->inputs[sender->answering];
        if (client == sender->shared && input->answered == input->frames && !input->decoding) {
            sender->answering++;
            continue;
        }
        if (!framestat_unread(client))
            fs_flush_output();
        fs_progress_draw(&sender->progress);
        const char *reply;
        size_t length;
        int error = framestat_receive(client, &reply, &length, timeout_ms);
        if (error == -EAGAIN || error == -EPIPE)
            return error == -EPIPE ? error : 0;
        if (error != -EINTR) {
            fs_check(client, error);
            print_reply(sender, input, reply, length);
        }
    }
    return sender->cut_off ? -EPIPE : 0;
}

/* Prints replies until a descriptor is ready. False if the connection has ended. */
static bool await(struct sender *sender, framestat_client *client, int fd, short events)
{
    struct pollfd watched[] = {{fd, events, 0}, {framestat_fd(client), POLLIN, 0}};
    while (!watched[0].revents) {
        if (take_replies(sender, client, 0))
            return false;
        poll(watched, FS_COUNT(watched), -1);
    }
    return true;
}

/* It waits for room first: a write that blocked would store replies meanwhile, however large they are. */
static bool write_bytes(struct sender *sender, framestat_client *client, const void *bytes, size_t size)
{
    if (!await(sender, client, framestat_fd(client), POLLOUT))
        return false;
    int error = framestat_write(client, bytes, size);
    if (error != -EPIPE)
        fs_check(client, error);
    return !error;
}

/* False if it wasn't all sent. */
static bool pour(struct sender *sender, framestat_client *client, struct fs_input *input)
{
    struct fs_feed feed;
    fs_feed_init(&feed, input);
    uint64_t done_before = sender->progress.done;
    enum fs_feed_state state;
    for (bool going = true; going; sender->progress.done = done_before + feed.taken) {
        const void *bytes;
        size_t size;
        state = fs_feed_next(&feed, &bytes, &size);
        if (state == FS_FEED_BYTES)
            going = write_bytes(sender, client, bytes, size);
        else if ((going = state == FS_FEED_EMPTY && await(sender, client, fs_feed_fd(&feed), POLLIN)))
            fs_feed_read(&feed);
    }
    sender->misused |= feed.recognised && !input->kind && fs_input_needs_picture(input);
    fs_feed_destroy(&feed);
    return state == FS_FEED_DONE;
}

/* Waits for the shared connection's replies. After a fatal error the files behind the one at fault must go
 * again, on a new connection: then it returns false. */
static bool settle(struct sender *sender)
{
    int error = take_replies(sender, sender->shared, -1);
    if (!sender->cut_off) {
        fs_progress_hide(&sender->progress);
        fs_check(sender->shared, error);
        return true;
    }
    framestat_close(sender->shared);
    sender->shared = connect_sender(sender);
    sender->cut_off = false;
    sender->next = ++sender->answering;
    return false;
}

static void send_shared(struct sender *sender, struct fs_input *input)
{
    sender->next++;
    if (!pour(sender, sender->shared, input)) {
        if (input->fault)
            fail_file(sender, input, input->fault);
        framestat_finish(sender->shared);
        if (settle(sender))
            fs_check(sender->shared, -EPIPE);
    } else if (input->fault && settle(sender)) {
        fail_file(sender, input, input->fault);
    }
}

static void send_alone(struct sender *sender, struct fs_input *input)
{
    framestat_client *client = connect_sender(sender);
    sender->next++;
    bool whole = pour(sender, client, input);
    framestat_finish(client);
    take_replies(sender, client, -1);
    framestat_close(client);
    fs_progress_hide(&sender->progress);

    /* A daemon that was killed closes the connection just as one that has answered everything does. */
    if (!sender->cut_off)
        fs_check(sender->shared, framestat_set(sender->shared, "{}"));
    if (input->fault)
        fail_file(sender, input, input->fault);
    else if (whole && !input->answered)
        fail_file(sender, input, "it holds no frame");
    sender->failed |= !whole;
    sender->cut_off = false;
    sender->answering++;
}

/* Numbers run on from file to file. A file of unknown length has been answered by now. */
static struct fs_whole next_number(const struct sender *sender)
{
    if (!sender->next)
        return sender->first_number;
    const struct fs_input *last = &sender->inputs[sender->next - 1];
    return (struct fs_whole){last->number.given,
                             last->number.value + (last->frames ? last->frames : last->answered)};
}

static void send_next(struct sender *sender)
{
    struct fs_input *input = &sender->inputs[sender->next];
    if (!fs_input_open(input, next_number(sender))) {
        int error = errno;
        if (settle(sender)) {
            fail_file(sender, input, strerror(error));
            sender->answering = ++sender->next;
        }
        return;
    }
    if (input->frames || input->kind)
        send_shared(sender, input);
    else if (settle(sender))
        send_alone(sender, input);
    fs_input_close(input);
}

static void list_inputs(struct sender *sender, const struct fs_arguments *arguments)
{
    sender->count = FS_MAX(arguments->operand_count, 1);
    sender->inputs = fs_need(calloc(sender->count, sizeof *sender->inputs));
    uint64_t total = 0;
    bool known = true;
    for (size_t i = 0; i < sender->count; i++) {
        const char *name = sender->inputs[i].name = arguments->operand_count ? arguments->operands[i] : "-";
        sender->inputs[i].raw = fs_raw_of_file(&sender->raw, name);
        bool standard = strcmp(name, "-") == 0;
        if (standard)
            fs_need_standard_input(!arguments->operand_count);
        struct stat status;
        if ((standard ? fstat(STDIN_FILENO, &status) : stat(name, &status)) == 0) {
            total += status.st_size;
            known &= S_ISREG(status.st_mode);
        }
    }
    fs_progress_init(&sender->progress, known ? total : 0);
}

int fs_send_main(int argc, char **argv)
{
    struct sender sender = {.settings = fs_need(cJSON_CreateObject()),
                            .output_is_terminal = isatty(STDOUT_FILENO)};
    const struct fs_option options[] = {
        FS_RAW_OPTIONS(sender.raw),
        {"full-scale", "N", "their largest value, if not the format's", fs_read_count,
         &sender.raw.full_scale},
        {"number", "N", "number them, from N", fs_read_whole, &sender.first_number},
        {"csv", NULL, "print a table, with a row for each frame", fs_read_flag, &sender.as_csv},
        FS_UPLOAD_OPTION(sender.uploads),
        {0},
    };
    const struct fs_usage usage = {
        .synopsis = "send [OPTION...] [FILE...]",
        .summary = "Measures JPEG, MJPEG, PNG, TIFF, FITS, .npy, Netpbm, Y4M, raw frames or bslz4 chunks,\n"
                   "from files or standard input (-), and prints a line of JSON for each frame.\n"
                   "It exits with 1 if one fails a check.",
        .examples =
            "  framestat send --stats mean,sharpness *.jpg\n"
            "  framestat send --size 1920x1080 --format Mono12p --threshold 3000 capture.raw\n"
            "  framestat send --csv --stats spots,peak --mask gaps.npy --filter correct=dark *.pgm\n"
            "  framestat send --size 2463x2527 --format Int32 --valid 0, --stats sum *.bslz4\n"
            "  framestat send --region cap=40,10,80,30 --check regions.cap.mean=90..160 *.jpg\n"
            "  ffmpeg -i clip.mp4 -fps_mode passthrough -autoscale 0 -f yuv4mpegpipe - | framestat send\n",
        .most_operands = INT_MAX,
        .options = options,
        .settings = sender.settings};
    struct fs_arguments arguments = fs_parse_options(argc, argv, &usage);
    sender.socket = arguments.socket;
    fs_raw_settle(&sender.raw);
    list_inputs(&sender, &arguments);
    fs_settle_checks(sender.settings, NULL);
    fs_uploads_settle(&sender.uploads, sender.settings, &sender.raw);

    sender.shared = connect_sender(&sender);
    while (sender.answering < sender.count) {
        if (sender.next < sender.count)
            send_next(&sender);
        else
            settle(&sender);
    }
    framestat_close(sender.shared);
    if (sender.csv)
        fs_csv_close(sender.csv);
    fs_flush_output();
    if (sender.rejected)
        fs_say("%" PRIu64 " of %" PRIu64 " measured frame(s) failed a check", sender.rejected,
               sender.progress.frames);
    fs_uploads_destroy(&sender.uploads);
    free(sender.inputs);
    cJSON_Delete(sender.settings);
    if (sender.misused)
        return FS_EXIT_USAGE;
    return sender.failed || sender.rejected ? FS_EXIT_FAILED : FS_EXIT_OK;
}
