#include "base/text.h"
#include "capture/live/tree.h"
#include "cli/pipeline.h"
#include "report/job/merge.h"

static struct lt_error *read_pids(const struct lt_invocation *invocation, lt_tids *ret)
{
	for (char **operand = invocation->operands; *operand; operand++) {
		uint64_t pid;
		if (!lt_parse_uint(*operand, 10, INT32_MAX, &pid) || !pid)
			return lt_usage_error("\"%s\" is not a process id", *operand);
		LT_APPEND(NULL, ret, (int32_t)pid);
	}
	if (!ret->count)
		return lt_usage_error("name the process to dump");
	if (lt_option_value(invocation, "children"))
		lt_add_descendants(ret);
	return NULL;
}

static struct lt_error *dump_several(const lt_tids *pids, const struct lt_output *output,
				     struct lt_trace **ret)
{
	LT_AUTO(lt_merge_guard) struct lt_merge *merge = lt_merge_create();
	LT_EACH(pid, pids) {
		LT_AUTO(lt_trace_guard) struct lt_trace *trace = NULL;
		struct lt_error *error = lt_dump_process(*pid, output, &trace);
		if (error) {
			lt_merge_missing(merge, "%s", error->message);
			lt_warn(error);
			continue;
		}
		lt_report_fingerprint(trace);
		lt_merge_add(merge, trace, NULL);
	}
	if (!lt_merge_count(merge))
		return lt_error_new("no process could be dumped");
	*ret = lt_merge_finish(merge);
	return NULL;
}

static struct lt_error *dump(const struct lt_invocation *invocation)
{
	LT_AUTO(lt_output_deinit) struct lt_output output = { 0 };
	LT_AUTO(lt_vector_deinit) lt_tids pids = { 0 };
	LT_AUTO(lt_trace_guard) struct lt_trace *trace = NULL;
	LT_TRY(lt_output_init(&output, invocation));
	LT_TRY(read_pids(invocation, &pids));
	LT_TRY(pids.count == 1 ? lt_dump_process(pids.items[0], &output, &trace)
			       : dump_several(&pids, &output, &trace));
	lt_output_prepare_named(&output, trace);
	return lt_output_print(&output, trace);
}

static const struct lt_command dump_command = {
	.name = "dump",
	.operands = "PID...",
	.summary = "report on live processes, preloaded or not",
	.description = "Stops each process only while its stacks are copied, and reports on all its threads\n"
		       "and GPU waves. Sends no signal, and needs the right to ptrace the process.",
	.options = LT_OPTIONS({ "children", NULL, "also dump all descendants", 0 }),
	.gives_report = true,
	.run = dump,
};
LT_COMMAND(dump_command);
