/* Writes a trace for people and for other tools. Its stacks must have their rows. */
#pragma once

#include "base/error.h"
#include "trace/trace.h"

enum lt_format {
	LT_FORMAT_TEXT,
	LT_FORMAT_JSON,
	LT_FORMAT_MARKDOWN,
	LT_FORMAT_HTML,
	LT_FORMAT_DOT,
	LT_FORMAT_FOLDED,
};

enum lt_elided {
	LT_ELIDED_COUNT,
	LT_ELIDED_INDENT,
	LT_ELIDED_HIDE,
	LT_ELIDED_SHOW
};

struct lt_view {
	enum lt_format format;
	enum lt_elided elided;
	bool all; /* whole names and paths, every thread and note */
	bool colour;
	bool source; /* the lines around the fault */
};

/** The caller checks the stream for write errors. */
void lt_report_write(FILE *out, const struct lt_trace *trace, const struct lt_view *view);
/** For a failing job's stderr: the verdict and the thread or wave at fault, in under 40 lines. */
void lt_report_brief(FILE *out, const struct lt_trace *trace, const struct lt_view *view);

/** Sets trace->fingerprint, if it has none. Users' rules and --all must not change it. */
void lt_report_fingerprint(struct lt_trace *trace);
/** Replaces user, host and home-directory names throughout the trace. Before the filter. */
void lt_report_redact(struct lt_trace *trace);
