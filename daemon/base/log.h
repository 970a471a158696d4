/* The log: standard error, which systemd leads to the journal. Any thread may write; text is escaped. */
#pragma once

#include "stats/util.h"

#include <syslog.h>

void fs_log_init(void);

/* From now on a thread of its own writes the lines, so that a blocked log blocks nobody else. Lines that find
 * its queue full are counted and lost. False if the thread can't start. */
bool fs_log_start(void);

/* Before the process ends. It waits only briefly for a blocked log. */
void fs_log_flush(void);

void fs_log(int priority, const char *format, ...) FS_PRINTF(2);

/* For what clients can cause at will. */
void fs_log_limited(int priority, const char *format, ...) FS_PRINTF(2);
