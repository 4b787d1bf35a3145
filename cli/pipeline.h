/* A live process into a trace, for the commands that look at one from outside. */
#pragma once

#include "cli/output.h"

/** Host threads, waves and names. On success the caller owns *ret. */
struct lt_error *lt_dump_process(pid_t pid, const struct lt_output *output, struct lt_trace **ret);

/** A report's path without ".json" or ".txt". The caller frees it. */
char *lt_report_stem(const struct lt_process *process, uint32_t sequence, const char *directory);

/**
 * Puts the report's .json, and with a view then its .txt, in the folder under the usual name.
 * The caller frees *text_path_ret, which may be NULL. A view needs a prepared trace.
 */
struct lt_error *lt_store_report(const struct lt_trace *trace, const char *directory,
				 const struct lt_view *view, char **text_path_ret);
