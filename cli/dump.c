#include "base/text.h"
#include "capture/live/tree.h"
#include "cli/fanout.h"
#include "cli/gather.h"
#include "cli/samples.h"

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

struct dumps {
	struct lt_output output;
	lt_tids pids;
	uint64_t samples;
};

static void dumps_deinit(struct dumps *dumps)
{
	lt_output_deinit(&dumps->output);
	lt_vector_deinit(&dumps->pids);
}

static struct lt_error *dump_one(void *argument, size_t index, const char **source_ret,
				 struct lt_trace **ret)
{
	(void)source_ret;
	const struct dumps *dumps = argument;
	return lt_dump_samples(dumps->pids.items[index], &dumps->output, (uint32_t)dumps->samples,
			       LT_SAMPLE_INTERVAL_MS, ret);
}

static struct lt_error *dump_job(const struct lt_invocation *invocation,
				 const struct lt_output *output)
{
	if (invocation->operand_count || lt_option_value(invocation, "children") ||
	    lt_option_value(invocation, "samples"))
		return lt_usage_error(
			"--launcher and --slurm go with no PID, --children or --samples");
	LT_AUTO(lt_trace_guard) struct lt_trace *trace = NULL;
	LT_TRY(lt_fanout_dump(invocation, output, &trace));
	return lt_output_write(output, trace);
}

static struct lt_error *dump(const struct lt_invocation *invocation)
{
	LT_AUTO(dumps_deinit) struct dumps dumps = { .samples = 1 };
	LT_TRY(lt_output_init(&dumps.output, invocation));
	LT_TRY(lt_option_number(invocation, "samples", 1, LT_MAX_SAMPLES, &dumps.samples));
	if (lt_fanout_wanted(invocation))
		return dump_job(invocation, &dumps.output);
	LT_TRY(read_pids(invocation, &dumps.pids));
	return lt_gather_and_print(&dumps.output, dumps.pids.count, dump_one, &dumps);
}

static const struct lt_command dump_command = {
	.name = "dump",
	.operands = "PID... | --launcher PID | --slurm JOB",
	.summary = "report on live processes, preloaded or not",
	.description =
		"Stops each process only while its stacks are copied, and reports on all its threads\n"
		"and GPU waves. Sends no signal, and needs the right to ptrace the process.",
	.options = LT_OPTIONS(
		{ "children", NULL, "also dump all descendants", 0 },
		{ "samples", "N", "dump N times, half a second apart, and show what moved", 0 },
		LT_FANOUT_OPTIONS),
	.gives_report = true,
	.run = dump,
};
LT_COMMAND(dump_command);
