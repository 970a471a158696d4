/* Opens a GenICam camera. Any thread may call it. */
#pragma once

#include <arv.h>

/* `name` is an IPv4 address, one of Aravis's names for a camera, or Fake_1 for its simulated one. */
ArvCamera *fs_device_open(const char *name, GError **error);
