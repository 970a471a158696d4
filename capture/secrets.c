#include "capture/secrets.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Where a URL's or a description's parser may cut a password, and then quote a piece of it. */
#define SEPARATORS " \t!\"'\\,;=.()@:/?#&"
#define SHORTEST_PIECE 3

/* Both err on the side of too much: a login runs to the last @ before the next URL, unless a
 * description's URL has ended without one, at a link or a property. A value takes in the stray words behind
 * it. */
#define LOGIN "://(?![\\w.-]+:\\d+(?:/[^\\s@]*)?\\s+(?:!|[\\w-]+\\s*=))([^:/]*:((?:(?!://).)*))@"
#define KEYED                                                                                                \
    "(?:pass(?:word|wd|phrase)?|pwd?|token|secret|key|auth\\w*)\\s*=\\s*(?:\\(string\\))?"                   \
    "(?|\"((?:\\\\.|[^\"])*)|'([^']*)|((?:\\\\.|[^\\s&])+(?:\\s+[^\\s=!]+(?=\\s|$))*))"

static GMutex lock;
static GHashTable *secrets; /* decoded; never forgotten, since a removed camera may still be closing */

/* The byte that the text starts with, once decoded, and in `width` how many stand for it. */
static char decoded_byte(const char *text, size_t *width)
{
    bool encoded = text[0] == '%' && g_ascii_isxdigit(text[1]) && g_ascii_isxdigit(text[2]);
    *width = encoded ? 3 : 1;
    return (char)(encoded ? g_ascii_xdigit_value(text[1]) * 16 + g_ascii_xdigit_value(text[2]) : text[0]);
}

static void add_with_pieces(const char *secret)
{
    if (!secret || !*secret)
        return;
    g_hash_table_add(secrets, g_strdup(secret));
    g_auto(GStrv) pieces = g_strsplit_set(secret, SEPARATORS, -1);
    for (char **piece = pieces; *piece; piece++)
        if (strlen(*piece) >= SHORTEST_PIECE)
            g_hash_table_add(secrets, g_strdup(*piece));
}

static void add_password(const char *typed)
{
    g_autofree char *decoded = g_uri_unescape_string(typed, NULL);
    add_with_pieces(typed);
    add_with_pieces(decoded);
}

/* As HTTP's and RTSP's basic authentication sends it. */
static void add_login(const char *typed)
{
    g_autofree char *decoded = g_uri_unescape_string(typed, NULL);
    const char *login = decoded ? decoded : typed;
    g_hash_table_add(secrets, g_base64_encode((const guchar *)login, strlen(login)));
}

static void add_matches(const char *source, const char *pattern, int group, void (*add)(const char *))
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, source, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *text = g_match_info_fetch(match, group);
        add(text);
    }
}

void fs_secrets_learn(const char *source)
{
    g_mutex_lock(&lock);
    if (!secrets)
        secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_matches(source, LOGIN, 1, add_login);
    add_matches(source, LOGIN, 2, add_password);
    add_matches(source, KEYED, 1, add_password);
    g_mutex_unlock(&lock);
}

/* How many bytes at the start of the text spell the secret, or 0. GStreamer prints some with backslashes. */
static size_t spelling(const char *text, const char *secret, bool decoding)
{
    const char *at = text;
    for (size_t width = 1; *secret; secret++, at += width) {
        while (at > text && *at == '\\' && *secret != '\\')
            at++;
        if ((decoding ? decoded_byte(at, &width) : *at) != *secret)
            return 0;
    }
    return at - text;
}

char *fs_secrets_hide(const char *text)
{
    size_t bytes = strlen(text);
    bool *hidden = g_new0(bool, bytes + 1);
    g_mutex_lock(&lock);
    if (secrets) {
        GHashTableIter each;
        g_hash_table_iter_init(&each, secrets);
        for (void *secret; g_hash_table_iter_next(&each, &secret, NULL);)
            for (size_t i = 0; i < bytes; i++)
                memset(hidden + i, true,
                       MAX(spelling(text + i, secret, false), spelling(text + i, secret, true)));
    }
    g_mutex_unlock(&lock);

    GString *shown = g_string_new(NULL);
    for (size_t i = 0; i < bytes; i++) {
        if (!hidden[i])
            g_string_append_c(shown, text[i]);
        else if (!hidden[i + 1])
            g_string_append(shown, "***");
    }
    g_free(hidden);
    return g_string_free(shown, false);
}
