/* The log: standard error, which systemd leads to the journal. Any thread may write; text is escaped. */
#pragma once

#include "stats/util.h"

#include <syslog.h>

void fs_log_init(void);

void fs_log(int priority, const char *format, ...) FS_PRINTF(2);

/* For what clients can cause at will. */
void fs_log_limited(int priority, const char *format, ...) FS_PRINTF(2);
