#pragma once

#include "capture/python/python.h"

/**
 * What every source does once the target has its threads, its event and its copies: runs the
 * readers in turn and puts the threads into the trace. lt_python_copy must have been called.
 */
void lt_readers_run(struct lt_target *target, struct lt_python *python);
