/* Python frames from a target's memory. Each call after the first takes NULL and does nothing. */
#pragma once

#include "capture/target.h"

struct lt_python;

/** Before the stop. NULL if the target has no interpreter that can be read; a note then says why.
 */
struct lt_python *lt_python_create(struct lt_target *target);
/** During the stop: copies the frame chains and the GIL's state, and nothing that can wait. */
void lt_python_copy(struct lt_python *python);
/** After the native walk: puts the Python frames among each thread's, and sets its GIL state. */
void lt_python_weave(struct lt_python *python);
void lt_python_destroy(struct lt_python *python);
