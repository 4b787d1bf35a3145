#include "cli/output.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "trace/schema.h"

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

static struct lt_error *choose(const char *what, const char *value, const char *const *names,
			       uint32_t *ret)
{
	if (!value || !*value)
		return NULL;
	LT_AUTO(lt_arena_deinit) struct lt_arena scratch = { 0 };
	const char *choices = "";
	for (uint32_t i = 0; names[i]; i++) {
		if (!strcmp(value, names[i])) {
			*ret = i;
			return NULL;
		}
		choices = lt_arena_format(&scratch, "%s%s%s", choices,
					  !i		 ? ""
					  : names[i + 1] ? ", "
							 : " or ",
					  names[i]);
	}
	return lt_usage_error("%s takes %s, not \"%s\"", what, choices, value);
}

static struct lt_error *choose_elided(struct lt_view *view, const char *what, const char *value)
{
	return choose(what, value, LT_NAMES("count", "indent", "hide", "show"), &view->elided);
}

/* A bad variable never stops anything. */
static void complain(struct lt_trace *trace, struct lt_error *error)
{
	if (!trace || !error) {
		lt_warn(error);
		return;
	}
	char *rest = error->message;
	for (const char *line; (line = lt_next_line(&rest));)
		lt_trace_note(trace, "ignored: %s", line);
	lt_error_destroy(error);
}

void lt_output_init_leniently(struct lt_output *output, struct lt_trace *trace)
{
	*output = (struct lt_output){ .rules = lt_rules_create() };
	complain(trace,
		 choose_elided(&output->view, "LANETRACE_ELIDED", getenv("LANETRACE_ELIDED")));
	const char *list = getenv("LANETRACE_RULES");
	LT_AUTO_FREE char *paths = lt_format("%s", list ? list : "");
	for (char *rest = paths, *path; (path = strsep(&rest, ":"));)
		if (*path)
			complain(trace, lt_rules_add_file(output->rules, path));
}

struct lt_error *lt_output_init(struct lt_output *output, const struct lt_invocation *invocation)
{
	lt_output_init_leniently(output, NULL);
	struct lt_view *view = &output->view;
	LT_TRY(choose("--format", lt_option_value(invocation, "format"),
		      LT_NAMES("text", "json", "markdown", "html", "dot", "folded"),
		      &view->format));
	LT_TRY(choose_elided(view, "--elided", lt_option_value(invocation, "elided")));
	view->all = output->symbolize.all_lines = lt_option_value(invocation, "all") != NULL;
	view->source = lt_option_value(invocation, "source") != NULL;
	output->redact = lt_option_value(invocation, "redact") != NULL;
	output->symbolize.debuginfod = lt_option_value(invocation, "debuginfod") != NULL;
	output->path = lt_option_value(invocation, "output");
	if (lt_same_string(output->path, "-"))
		output->path = NULL;
	const char *no_colour = getenv("NO_COLOR");
	view->colour = !output->path && view->format == LT_FORMAT_TEXT && isatty(STDOUT_FILENO) &&
		       !(no_colour && *no_colour) && !lt_same_string(getenv("TERM"), "dumb");

	LT_EACH(given, &invocation->options) {
		if (!strcmp(given->option->name, "rules"))
			LT_TRY(lt_rules_add_file(output->rules, given->value));
		if (strcmp(given->option->name, "debug-dir"))
			continue;
		if (access(given->value, X_OK))
			return lt_error_os(errno, "use --debug-dir %s", given->value);
		LT_APPEND(NULL, &output->symbolize.debug_dirs, given->value);
	}
	return NULL;
}

void lt_output_deinit(struct lt_output *output)
{
	lt_rules_destroy(output->rules);
	lt_vector_deinit(&output->symbolize.debug_dirs);
	output->rules = NULL;
}

void lt_output_prepare(const struct lt_output *output, struct lt_trace *trace)
{
	lt_symbolize(trace, &output->symbolize);
	lt_output_prepare_named(output, trace);
}

void lt_output_prepare_named(const struct lt_output *output, struct lt_trace *trace)
{
	lt_report_fingerprint(trace);
	if (output->redact)
		lt_report_redact(trace);
	lt_filter(trace, output->view.all ? NULL : output->rules);
}

struct lt_error *lt_output_write(const struct lt_output *output, struct lt_trace *trace)
{
	lt_output_prepare(output, trace);
	return lt_output_print(output, trace);
}

struct lt_error *lt_output_print(const struct lt_output *output, const struct lt_trace *trace)
{
	if (!output->path) {
		lt_report_write(stdout, trace, &output->view);
		return NULL;
	}
	FILE *out = fopen(output->path, "we");
	if (!out)
		return lt_error_os(errno, "write %s", output->path);
	lt_report_write(out, trace, &output->view);
	const bool failed = ferror(out);
	return fclose(out) || failed ? lt_error_os(errno, "write %s", output->path) : NULL;
}
