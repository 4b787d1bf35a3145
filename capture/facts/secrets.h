/* Keeps secrets out of reports. It goes by names and shapes, and masks when in doubt. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

/** The text with each secret in it replaced by "***". */
const char *lt_mask_secrets(struct lt_arena *arena, const char *text);
/** Also masks an argument that is the value of the one before it, as in `--token X`. */
void lt_mask_arguments(struct lt_arena *arena, lt_strings *arguments);

/** Whether the variable is on the allow-list. */
bool lt_is_reported_variable(const char *name);
const char *lt_mask_variable(struct lt_arena *arena, const char *name, const char *value);
