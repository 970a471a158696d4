#include "capture/url.h"

#include <glib.h>
#include <string.h>

static bool starts_with_host(const char *text)
{
    g_autofree char *host = g_strdup_printf("//%.*s", (int)strcspn(text, "/?#"), text);
    g_autofree char *name = NULL;
    int port = 0;
    return g_uri_split(host, G_URI_FLAGS_NONE, NULL, NULL, &name, &port, NULL, NULL, NULL, NULL) && *name &&
           port != 0;
}

/* The @ that ends the login, or NULL. */
static const char *login_end(const char *authority)
{
    const char *end = memrchr(authority, '@', strcspn(authority, "/"));
    return end || starts_with_host(authority) ? end : strrchr(authority, '@');
}

/* Text that is no valid percent-encoding, such as 100%, stands for itself. */
static char *decode(const char *start, const char *end)
{
    char *decoded = g_uri_unescape_segment(start, end, NULL);
    if (decoded && g_utf8_validate(decoded, -1, NULL))
        return decoded;
    g_free(decoded);
    return g_strndup(start, end - start);
}

bool fs_url_split(struct fs_url *url, const char *text)
{
    const char *host = strstr(text, "://") + 3;
    g_autofree char *scheme = g_ascii_strdown(text, host - text);
    const char *end = login_end(host);
    *url = (struct fs_url){0};
    if (end) {
        const char *colon = memchr(host, ':', end - host);
        url->user = decode(host, colon ? colon : end);
        url->password = decode(colon ? colon + 1 : end, end);
        host = end + 1;
    }
    url->location = g_strconcat(scheme, host, NULL);
    return starts_with_host(host);
}

void fs_url_clear(struct fs_url *url)
{
    g_free(url->location);
    g_free(url->user);
    g_free(url->password);
}
