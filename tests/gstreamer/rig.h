/* The element in a GstHarness, with a daemon of its own. */
#pragma once

#include <cJSON.h>
#include <gst/check/gstharness.h>
#include <gst/video/video.h>
#include <stdint.h>

#define WIDTH 6
#define HEIGHT 4
#define GRAY "video/x-raw,format=GRAY8,width=6,height=4,framerate=25/1"
#define GRAY_BYTES 32 /* rows are padded to 8 */
#define DEPTH 4

extern struct rig {
    const char *program;
    char *folder, *socket;
    GPid daemon;
    GstHarness *harness;
    GstElement *element;
    GstBus *bus;
} rig;

/* For cmocka. The element asks for `mean` and `max`, and has no caps yet. */
int rig_set_up(void **state);
int rig_tear_down(void **state);
void rig_destroy_element(void);

void rig_start_daemon(void);
void rig_end_daemon(int signal);
void rig_hang_daemon(void);
void rig_resume_daemon(void);

GstBuffer *rig_flat_buffer(uint8_t value);

/* It comes from the element's allocator, and `bytes` stays valid for as long as its memory. */
GstBuffer *rig_shared_buffer(uint8_t value, uint8_t **bytes);

void rig_push(GstBuffer *buffer);

/* Waits for a message of that type, and drops those before it. */
GstMessage *rig_message(GstMessageType type);

/* The next result must be that frame's, with that mean. Returns its `missed`. */
int rig_expect(int number, double mean);

/* Waits until a count of the element's has that value. */
void rig_await_count(const char *name, uint64_t value);
