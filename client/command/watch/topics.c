#include "client/command/watch/topics.h"

#include "client/command/command.h"
#include "client/command/display.h"

#include <mosquitto.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct topic {
    char *name;
    cJSON *state; /* what it holds; NULL if an earlier connection left it */
};

static int compare(const void *left, const void *right)
{
    return strcmp(((const struct topic *)left)->name, ((const struct topic *)right)->name);
}

static void destroy(void *node)
{
    struct topic *topic = node;
    cJSON_Delete(topic->state);
    free(topic->name);
    free(topic);
}

/* The stream is one level. Whatever MQTT reserves or forbids there becomes %XX, as does % itself. */
static char *name_topic(const struct fs_topics *topics, const char *stream)
{
    char *name;
    size_t size;
    FILE *out = fs_need(open_memstream(&name, &size));
    fprintf(out, "%s/streams/", topics->broker->url.prefix);
    while (*stream) {
        wchar_t character;
        int length = (int)fs_next_character(stream, &character);
        bool plain = length && !strchr("/+#%", *stream) && !mosquitto_validate_utf8(stream, length);
        if (plain)
            fprintf(out, "%.*s", length, stream);
        else
            fprintf(out, "%%%02X", (uint8_t)*stream);
        stream += plain ? length : 1;
    }
    fputs("/alarms", out);
    fs_close_text(out);
    return name;
}

static struct topic *find(const struct fs_topics *topics, char *name)
{
    struct topic **found = tfind(&(struct topic){.name = name}, &topics->tree, compare);
    return found ? *found : NULL;
}

static struct topic *create(const char *name)
{
    struct topic *topic = fs_need(calloc(1, sizeof *topic));
    topic->name = fs_need(strdup(name));
    return topic;
}

static void insert(void **tree, struct topic *topic)
{
    if (*(struct topic **)fs_need(tsearch(topic, tree, compare)) != topic)
        destroy(topic);
}

static void note_retained(void *topics, const char *name)
{
    insert(&((struct fs_topics *)topics)->tree, create(name));
}

bool fs_topics_open(struct fs_topics *topics, struct fs_broker *broker)
{
    *topics = (struct fs_topics){.broker = broker};
    broker->found = note_retained;
    broker->context = topics;
    char *filter = fs_print_text("%s/streams/+/alarms", broker->url.prefix);
    bool open = fs_broker_open(broker, filter);
    free(filter);
    return open;
}

void fs_topics_close(struct fs_topics *topics)
{
    fs_broker_close(topics->broker);
    tdestroy(topics->tree, destroy);
}

/* `alarms` is a stream's status or an earlier state, and `change`, unless NULL, an `alarm` line on top. */
static cJSON *make_state(const char *stream, const cJSON *alarms, const cJSON *change)
{
    cJSON *state = fs_need(cJSON_CreateObject()), *active = cJSON_CreateArray();
    const cJSON *names = fs_member(alarms, "alarm_names"), *name;
    fs_put(state, "stream", cJSON_CreateString(stream));
    fs_put(state, "alarms", active);
    fs_put(state, "alarm_names", cJSON_Duplicate(names, true));
    cJSON_ArrayForEach (name, names) {
        bool changed = change && strcmp(name->valuestring, fs_string(change, "name")) == 0;
        if (changed ? cJSON_IsTrue(fs_member(change, "active"))
                    : fs_lists(fs_member(alarms, "alarms"), name->valuestring))
            cJSON_AddItemToArray(active, fs_need(cJSON_Duplicate(name, false)));
    }
    return state;
}

static void set_state(struct fs_broker *broker, struct topic *topic, cJSON *state)
{
    if (!cJSON_Compare(topic->state, state, true)) {
        char *payload = fs_need(cJSON_PrintUnformatted(state));
        fs_broker_publish(broker, topic->name, payload);
        free(payload);
    }
    cJSON_Delete(topic->state);
    topic->state = state;
}

static void remove_from_broker(const void *node, VISIT visit, void *broker)
{
    if (visit == postorder || visit == leaf)
        fs_broker_publish(broker, (*(struct topic *const *)node)->name, "");
}

void fs_topics_match(struct fs_topics *topics, const cJSON *streams)
{
    void *kept = NULL;
    const cJSON *stream;
    cJSON_ArrayForEach (stream, streams) {
        if (!cJSON_GetArraySize(fs_member(stream, "alarm_names")))
            continue;
        char *name = name_topic(topics, stream->string);
        struct topic *topic = find(topics, name);
        if (topic)
            tdelete(topic, &topics->tree, compare);
        else
            topic = create(name);
        free(name);
        set_state(topics->broker, topic, make_state(stream->string, stream, NULL));
        insert(&kept, topic);
    }
    twalk_r(topics->tree, remove_from_broker, topics->broker);
    tdestroy(topics->tree, destroy);
    topics->tree = kept;
}

bool fs_topics_change(struct fs_topics *topics, const cJSON *line)
{
    const char *stream = fs_string(line, "stream");
    char *name = name_topic(topics, stream);
    struct topic *topic = find(topics, name);
    free(name);
    if (!topic || !fs_lists(fs_member(topic->state, "alarm_names"), fs_string(line, "name")))
        return false;
    set_state(topics->broker, topic, make_state(stream, topic->state, line));
    return true;
}
