/* Module and offset to function, file, line and inline chain. */
#pragma once

#include "trace/trace.h"

struct lt_symbolize_options {
	bool all_lines;	       /* also in system libraries whose debug information is compressed */
	lt_strings debug_dirs; /* more places for binaries and debug files */
	const char *sysroot;   /* or NULL */
	bool debuginfod;       /* ask the servers in DEBUGINFOD_URLS */
	uint64_t deadline_ns;  /* 0 for none. Past it, frames keep what they have. */
	/* Where the reporters of a node take turns. NULL for /dev/shm/lanetrace-UID. */
	const char *shared_folder;
};

/**
 * Gives locations to the frames that lack a name or a line, and every location its short name.
 * Frames keep what they have if nothing better is found. Failures become notes in the trace.
 */
void lt_symbolize(struct lt_trace *trace, const struct lt_symbolize_options *options);
