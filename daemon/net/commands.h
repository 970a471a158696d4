/* The protocol's commands. */
#pragma once

#include "protocol/message.h"

struct fs_connection;

/* False if the command waits for the connection's earlier frames: call it again. */
bool fs_command_run(struct fs_connection *connection, const struct fs_message *message);
