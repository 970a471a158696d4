#include "stats/format_names.h"

#include <string.h>
#include <strings.h>

const struct fs_family *const fs_families[] = {&fs_own_names,     &fs_v4l2_names,      &fs_libcamera_names,
                                               &fs_genicam_names, &fs_ros_names,       &fs_opencv_names,
                                               &fs_ffmpeg_names,  &fs_gstreamer_names, NULL};

/* Whether `name` is `known` less its `ending`. Most names are told apart without a call. */
static inline bool spells(const char *name, const char *known, const char *ending)
{
    size_t at = 0;
    while (name[at] && known[at] && (name[at] | ' ') == (known[at] | ' '))
        at++;
    if ((name[at] && name[at] != ' ') || known[at] != *ending)
        return false;
    return strncasecmp(name, known, at) == 0 && strcmp(known + at, ending) == 0 &&
           name[at + strspn(name + at, " ")] == '\0';
}

bool fs_alias_matches(const struct fs_alias *alias, const char *name)
{
    return spells(name, alias->name, "");
}

bool fs_alias_agrees(const struct fs_alias *a, const struct fs_alias *b)
{
    return strcmp(a->bayer, b->bayer) == 0 && strcmp(a->layout, b->layout) == 0;
}

static const char *find_main(const char *name, const char *ending)
{
    const char *known;
    for (size_t i = 0; (known = fs_format_name(i)); i++)
        if (spells(name, known, ending))
            break;
    return known;
}

struct fs_alias fs_format_meaning(const char *name)
{
    struct fs_alias meaning = {.name = name, .layout = find_main(name, "")};
    if (meaning.layout)
        return meaning;

    const struct fs_alias *first = NULL;
    bool ambiguous = false;
    for (const struct fs_family *const *family = fs_families; *family; family++) {
        for (const struct fs_alias *alias = (*family)->aliases; alias->name; alias++) {
            if (!fs_alias_matches(alias, name))
                continue;
            if (alias->exact && strncmp(alias->name, name, strlen(alias->name)) == 0)
                return *alias;
            first = first ? first : alias;
            ambiguous |= !fs_alias_agrees(first, alias);
        }
    }
    if (first)
        return ambiguous ? meaning : *first;
    /* As in ffmpeg, which takes a name with no byte order for the host's. */
    meaning.layout = find_main(name, "le");
    return meaning;
}

bool fs_format_find(const char *name, struct fs_format *format, enum fs_bayer *bayer)
{
    struct fs_alias meaning = fs_format_meaning(name);
    if (!*meaning.bayer || !fs_bayer_find(meaning.bayer, bayer))
        *bayer = FS_BAYER_NONE;
    return meaning.layout && fs_layout_find(meaning.layout, format);
}

bool fs_format_is_jpeg(const char *name)
{
    return spells(name, "jpeg", "") || spells(name, "mjpeg", "") || spells(name, "MJPG", "");
}
