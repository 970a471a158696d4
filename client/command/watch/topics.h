/* The streams' retained topics on a broker, as far as one connection knows. Only changes are published. */
#pragma once

#include "client/command/watch/broker.h"

#include <cJSON.h>

struct fs_topics {
    struct fs_broker *broker;
    void *tree; /* for tsearch() */
};

/* Opens the broker, and notes the topics that earlier connections left there. Close it in any case. */
bool fs_topics_open(struct fs_topics *topics, struct fs_broker *broker);
void fs_topics_close(struct fs_topics *topics);

/* Gives a topic to each of a status's streams that has alarms set up, and removes all others. */
void fs_topics_match(struct fs_topics *topics, const cJSON *streams);

/* Applies an `alarm` line. False if no status has listed that alarm yet. */
bool fs_topics_change(struct fs_topics *topics, const cJSON *line);
