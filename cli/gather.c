#include "cli/gather.h"

void lt_gather_result(struct lt_merge *merge, struct lt_error *error, struct lt_trace *trace,
		      const char *source)
{
	if (error) {
		lt_merge_missing(merge, "%s", error->message);
		lt_warn(error);
		return;
	}
	lt_report_fingerprint(trace);
	lt_merge_add(merge, trace, source);
}

static struct lt_error *merge_all(size_t count, lt_trace_reader *read, void *argument,
				  struct lt_trace **ret)
{
	LT_AUTO(lt_merge_guard) struct lt_merge *merge = lt_merge_create();
	for (size_t i = 0; i < count; i++) {
		LT_AUTO(lt_trace_guard) struct lt_trace *trace = NULL;
		const char *source = NULL;
		struct lt_error *error = read(argument, i, &source, &trace);
		lt_gather_result(merge, error, trace, source);
	}
	if (!lt_merge_count(merge))
		return lt_error_new("none of the %zu could be read", count);
	*ret = lt_merge_finish(merge);
	return NULL;
}

struct lt_error *lt_gather_and_print(const struct lt_output *output, size_t count,
				     lt_trace_reader *read, void *argument)
{
	LT_AUTO(lt_trace_guard) struct lt_trace *trace = NULL;
	const char *source;
	LT_TRY(count == 1 ? read(argument, 0, &source, &trace)
			  : merge_all(count, read, argument, &trace));
	lt_output_prepare_named(output, trace);
	return lt_output_print(output, trace);
}
