/* Marks glue frames by rule, and folds recursion. */
#pragma once

#include "base/error.h"
#include "trace/trace.h"

struct lt_rules;

/** The built-in packs. */
struct lt_rules *lt_rules_create(void);
/** Adds each good rule of the file. The error names the file and line of each bad one. */
struct lt_error *lt_rules_add_file(struct lt_rules *rules, const char *path);
/** Likewise from text; `path` is only its name. */
struct lt_error *lt_rules_add_text(struct lt_rules *rules, const char *path, const char *text);
/** Takes NULL. */
void lt_rules_destroy(struct lt_rules *rules);
/** Prints the rules in order, as one rule file. */
void lt_rules_print(FILE *out, const struct lt_rules *rules);

/**
 * Makes the rows of every stack afresh. With NULL rules nothing is hidden or folded. The rows do
 * not refer to the rules afterwards.
 */
void lt_filter(struct lt_trace *trace, const struct lt_rules *rules);
