/* A connection to an MQTT broker. Each starts with a clean session, so nothing old is ever sent late. */
#pragma once

#include "client/command/watch/url.h"

struct fs_broker {
    struct fs_mqtt_url url;
    const char *cafile, *cert, *key; /* or NULL */
    void (*found)(void *context, const char *topic);
    void *context;

    struct mosquitto *session;
    char *availability; /* the topic */
    char failure[256];  /* why the connection is lost; empty while it lasts */
    bool misconfigured; /* that reason is the login, or a file for TLS */
    bool accepted, echoed, online;
    unsigned unacknowledged;
};

/* Once in a process. */
void fs_broker_init(void);

/* Connects, says "offline", and calls `found` with each retained topic that matches `filter`. Close it
 * whether that works or not. */
bool fs_broker_open(struct fs_broker *broker, const char *filter);
void fs_broker_close(struct fs_broker *broker);

/* Retains a message. An empty one removes the topic. */
void fs_broker_publish(struct fs_broker *broker, const char *topic, const char *payload);
void fs_broker_set_online(struct fs_broker *broker, bool online);

/* Whether so many messages are on their way that no more should follow. */
bool fs_broker_behind(const struct fs_broker *broker);

/* Serves the connection, waiting up to a quarter of a second for it or for `fd`, which may be -1. False once
 * the connection is lost. */
bool fs_broker_serve(struct fs_broker *broker, int fd);
