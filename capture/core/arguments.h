#pragma once

#include "capture/core/core_file.h"

/** Sets the process's arguments and the target's environment from the first thread's stack. */
void lt_core_read_arguments(struct lt_target *target, const struct lt_core_file *core);
