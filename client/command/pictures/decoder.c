#include "client/command/pictures/decoder.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void report_fault(void *output, const char *message)
{
    fs_picture_end(output, message);
}

/* False if nothing else follows. */
static bool skip_padding(struct fs_source *source)
{
    while (fs_source_fill(source, 1)) {
        if (*fs_source_peek(source) && !isspace(*fs_source_peek(source)))
            return true;
        fs_source_take(source, 1);
    }
    return false;
}

/* Files may follow each other, as `cat` or ffmpeg's image2pipe writes them. */
static _Noreturn void decode(struct fs_source source, int pipe, struct fs_picture_options options)
{
    struct fs_picture_output output = {.pipe = fdopen(pipe, "w"), .source = &source, .options = options};
    if (!output.pipe)
        _exit(FS_EXIT_FAILED);
    fs_divert_failure(report_fault, &output);
    source.name = NULL; /* the parent says it */
    for (const struct fs_picture_kind *kind; (kind = fs_picture_kind_read(&source, NULL));) {
        kind->read(&source, &output);
        if (!skip_padding(&source))
            fs_picture_end(&output, "");
    }
    fs_refuse("more bytes follow, which are none of " FS_PICTURE_KINDS "; give each file on its own");
}

void fs_decoder_start(struct fs_decoder *decoder, const struct fs_picture_kind *kind,
                      const struct fs_source *source, struct fs_picture_options options)
{
    /* Loaded here, it serves every later child too. The child reports a failure. */
    if (kind->library)
        dlopen(kind->library, RTLD_LAZY);
    int ends[2];
    pid_t parent = getpid(), child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (child < 0)
        fs_die(FS_EXIT_FAILED, "%s: cannot start a process to decode it: %s", source->name, strerror(errno));
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(FS_EXIT_FAILED);
        close(ends[0]);
        close(STDOUT_FILENO); /* its buffer holds the parent's lines, and cfitsio may print */
        open("/", O_PATH);
        decode(*source, ends[1], options);
    }
    close(ends[1]);
    fcntl(ends[0], F_SETPIPE_SZ, (int)FS_MIB);
    *decoder = (struct fs_decoder){.child = child};
    fs_source_init(&decoder->pipe, source->name, ends[0]);
}

static int wait_for_child(struct fs_decoder *decoder)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(decoder->child, &status, 0));
    decoder->child = 0;
    return status;
}

void fs_decoder_stop(struct fs_decoder *decoder)
{
    if (decoder->child) {
        kill(decoder->child, SIGKILL);
        wait_for_child(decoder);
    }
    close(decoder->pipe.fd);
    fs_source_destroy(&decoder->pipe);
    free(decoder->fault);
}

enum fs_decoder_state fs_decoder_next(struct fs_decoder *decoder, bool pipe_ended, uint64_t *message_bytes)
{
    if (!decoder->child)
        return FS_DECODER_ENDED;
    struct fs_picture_record record = {0};
    size_t waiting = fs_source_waiting(&decoder->pipe);
    memcpy(&record, fs_source_peek(&decoder->pipe), FS_MIN(waiting, sizeof record));
    if (waiting < sizeof record + (record.is_end ? record.size : 0)) {
        if (!pipe_ended)
            return FS_DECODER_EMPTY;
        int status = wait_for_child(decoder);
        decoder->fault = fs_print_text("its decoder stopped (%s); the file is damaged, or memory ran out",
                                       WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "Failed");
        return FS_DECODER_ENDED;
    }
    fs_source_take(&decoder->pipe, sizeof record);
    decoder->position = record.position;
    if (!record.is_end) {
        *message_bytes = record.size;
        return FS_DECODER_FRAME;
    }
    if (record.size)
        decoder->fault = fs_need(strndup((const char *)fs_source_peek(&decoder->pipe), record.size));
    wait_for_child(decoder);
    return FS_DECODER_ENDED;
}
