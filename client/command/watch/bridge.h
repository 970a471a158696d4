/* framestat watch --mqtt: keeps a broker's topics in step with the daemon's alarms. */
#pragma once

#include "client/command/watch/broker.h"

/* Outlasts restarts of both. It ends the process if the daemon refuses it, or the broker its first login. */
_Noreturn void fs_run_bridge(struct fs_broker *broker, const char *socket, const char *pattern);
