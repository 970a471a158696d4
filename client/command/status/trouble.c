#include "client/command/status/trouble.h"

#include "client/command/command.h"
#include "client/command/status/summary.h"

#include <math.h>
#include <string.h>

enum { SILENT_SECONDS = 10 };

const char *fs_absence(const cJSON *entry)
{
    double age = fs_age(fs_last_time(entry));
    if (isnan(age))
        return "waiting";
    if (!cJSON_IsTrue(fs_member(entry, "connected")))
        return "ended";
    return age > SILENT_SECONDS ? "silent" : NULL;
}

static enum fs_trouble judge(const cJSON *entry)
{
    static const char *const faults[] = {"errors", "dropped", "missed", "failed"};
    bool named = entry->string[strspn(entry->string, "0123456789")];
    if (cJSON_GetArraySize(fs_member(entry, "alarms")))
        return FS_TROUBLE_ALARM;
    if (named && fs_absence(entry))
        return FS_TROUBLE_ABSENT;
    if (!cJSON_IsTrue(fs_member(entry, "connected")))
        return FS_TROUBLE_PAST;
    for (size_t i = 0; i < FS_COUNT(faults); i++)
        if (fs_number(entry, faults[i]) > 0)
            return FS_TROUBLE_FAULTS;
    return FS_TROUBLE_NONE;
}

struct fs_ranked fs_rank(const cJSON *entry)
{
    return (struct fs_ranked){entry, judge(entry)};
}

int fs_compare_ranks(const void *left, const void *right)
{
    const struct fs_ranked *a = left, *b = right;
    int order = (int)a->trouble - (int)b->trouble;
    return order ? order : strverscmp(a->entry->string, b->entry->string);
}
