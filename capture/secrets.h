/* The passwords of every source that this process has read, and their removal from libraries' text. Any
 * thread may call these. */
#pragma once

/* Finds them in logins of URLs, and after keys such as `password=`, `token=` and `user-pw=`. */
void fs_secrets_learn(const char *source);

/* A copy with *** for each of them, percent-encoded or not. Free it with g_free. */
char *fs_secrets_hide(const char *text);
