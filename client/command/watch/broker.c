#include "client/command/watch/broker.h"

#include "client/command/command.h"

#include <errno.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

/* The keep-alive outlasts a wait for the daemon's answer. */
enum { KEEPALIVE_SECONDS = 30, PATIENCE_SECONDS = 10, TURN_MS = 250, MOST_UNACKNOWLEDGED = 4096 };

static const char offline[] = "offline", no_answer[] = "it is not answering";

/* The first reason is the most exact. */
static void fail(struct fs_broker *broker, const char *reason)
{
    if (!*broker->failure)
        snprintf(broker->failure, sizeof broker->failure, "%s", reason);
}

static void blame_options(struct fs_broker *broker, const char *reason)
{
    broker->misconfigured = true;
    fail(broker, reason);
}

static bool check(struct fs_broker *broker, int code)
{
    if (code == MOSQ_ERR_KEEPALIVE) /* for which the library has no text */
        fail(broker, no_answer);
    else if (code)
        fail(broker, code == MOSQ_ERR_ERRNO ? strerror(errno) : mosquitto_strerror(code));
    return !*broker->failure;
}

/* Only the log says what is wrong with a certificate. */
static void on_log(struct mosquitto *session, void *broker, int level, const char *text)
{
    (void)session;
    if (level == MOSQ_LOG_ERR)
        fail(broker, text);
}

static void on_connect(struct mosquitto *session, void *context, int code)
{
    (void)session;
    struct fs_broker *broker = context;
    broker->accepted = code == CONNACK_ACCEPTED;
    if (code == CONNACK_REFUSED_BAD_USERNAME_PASSWORD || code == CONNACK_REFUSED_NOT_AUTHORIZED)
        blame_options(broker, "it refuses the login; check the user and the password");
    else if (!broker->accepted)
        fail(broker, mosquitto_connack_string(code));
}

static void on_publish(struct mosquitto *session, void *broker, int id)
{
    (void)session, (void)id;
    ((struct fs_broker *)broker)->unacknowledged--;
}

static void on_message(struct mosquitto *session, void *context, const struct mosquitto_message *message)
{
    (void)session;
    struct fs_broker *broker = context;
    if (strcmp(message->topic, broker->availability) == 0)
        broker->echoed |= !message->retain;
    else if (message->retain)
        broker->found(broker->context, message->topic);
}

static void set_up_tls(struct fs_broker *broker)
{
    /* Without a file of authorities, the library wants a folder of them. */
    if (mosquitto_tls_set(broker->session, broker->cafile, broker->cafile ? NULL : "/etc/ssl/certs",
                          broker->cert, broker->key, NULL))
        blame_options(broker, "cannot read the file of --cafile, --cert or --key");
    mosquitto_int_option(broker->session, MOSQ_OPT_TLS_USE_OS_CERTS, !broker->cafile);
}

static void create_session(struct fs_broker *broker)
{
    /* With the same ID it replaces a connection that died unnoticed, whose will would otherwise come later.
     */
    char *id = fs_print_text("framestat:%s", broker->url.prefix);
    broker->session = fs_need(mosquitto_new(id, true, broker));
    free(id);
    broker->availability = fs_print_text("%s/availability", broker->url.prefix);
    broker->failure[0] = '\0';
    broker->misconfigured = broker->accepted = broker->echoed = broker->online = false;
    broker->unacknowledged = 0;

    mosquitto_log_callback_set(broker->session, on_log);
    mosquitto_connect_callback_set(broker->session, on_connect);
    mosquitto_publish_callback_set(broker->session, on_publish);
    mosquitto_message_callback_set(broker->session, on_message);
    mosquitto_int_option(broker->session, MOSQ_OPT_TCP_NODELAY, true);
    check(broker,
          mosquitto_will_set(broker->session, broker->availability, (int)strlen(offline), offline, 1, true));
    if (mosquitto_username_pw_set(broker->session, broker->url.user, broker->url.password))
        blame_options(broker, "the user must be UTF-8, without control characters");
    if (broker->url.tls)
        set_up_tls(broker);
}

static bool await(struct fs_broker *broker, const bool *event)
{
    for (double deadline = fs_now() + PATIENCE_SECONDS; !*event && !*broker->failure && fs_now() < deadline;)
        check(broker, mosquitto_loop(broker->session, TURN_MS, 1));
    return *event;
}

void fs_broker_init(void)
{
    mosquitto_lib_init();
}

bool fs_broker_open(struct fs_broker *broker, const char *filter)
{
    create_session(broker);
    if (*broker->failure)
        return false;
    check(broker, mosquitto_connect(broker->session, broker->url.host, broker->url.port, KEEPALIVE_SECONDS));
    if (!await(broker, &broker->accepted)) {
        fail(broker, no_answer);
        return false;
    }

    /* Nothing marks the last retained message, but one of our own comes back behind them. */
    char *const filters[] = {(char *)filter, broker->availability};
    check(broker,
          mosquitto_subscribe_multiple(broker->session, NULL, FS_COUNT(filters), filters, 0, 0, NULL));
    fs_broker_publish(broker, broker->availability, offline);
    if (!await(broker, &broker->echoed) && !*broker->failure)
        fs_say("the broker doesn't return what is sent to it; let this user read and write %s/#",
               broker->url.prefix);
    return check(broker,
                 mosquitto_unsubscribe_multiple(broker->session, NULL, FS_COUNT(filters), filters, NULL));
}

/* There is no DISCONNECT, which would cancel the will. */
void fs_broker_close(struct fs_broker *broker)
{
    mosquitto_destroy(broker->session);
    free(broker->availability);
}

void fs_broker_publish(struct fs_broker *broker, const char *topic, const char *payload)
{
    broker->unacknowledged++;
    check(broker, mosquitto_publish(broker->session, NULL, topic, (int)strlen(payload), payload, 1, true));
}

void fs_broker_set_online(struct fs_broker *broker, bool online)
{
    if (online != broker->online)
        fs_broker_publish(broker, broker->availability, online ? "online" : offline);
    broker->online = online;
}

bool fs_broker_behind(const struct fs_broker *broker)
{
    return broker->unacknowledged >= MOST_UNACKNOWLEDGED;
}

bool fs_broker_serve(struct fs_broker *broker, int fd)
{
    short events = mosquitto_want_write(broker->session) ? POLLIN | POLLOUT : POLLIN;
    struct pollfd watched[] = {{mosquitto_socket(broker->session), events, 0}, {fd, POLLIN, 0}};
    poll(watched, FS_COUNT(watched), TURN_MS);
    return check(broker, mosquitto_loop(broker->session, 0, 1));
}
