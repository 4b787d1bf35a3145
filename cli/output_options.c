#include "cli/output.h"

const struct lt_option lt_output_options[] = {
	{ "format", "FORMAT", "text (default), json, markdown, html, dot or folded", 0 },
	{ "output", "FILE", "write to FILE instead of standard output", 'o' },
	{ "rules", "FILE", "apply these rules after the built-in ones; may be repeated", 0 },
	{ "elided", "MODE", "glue frames: count (default), indent, hide or show", 0 },
	{ "all", NULL, "every frame with its whole name, none hidden or folded", 0 },
	{ "source", NULL, "show the source lines around the fault", 0 },
	{ "redact", NULL, "replace user, host and home-directory names", 0 },
	{ "debug-dir", "DIR", "also look here for binaries and debug files; may be repeated", 0 },
	{ "debuginfod", NULL, "ask the servers in DEBUGINFOD_URLS for debug files", 0 },
	{ 0 },
};
