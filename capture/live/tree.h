#pragma once

#include "capture/live/proc.h"

/** Appends the living descendants of the processes in the list, each after its parent. */
void lt_add_descendants(lt_tids *pids);
