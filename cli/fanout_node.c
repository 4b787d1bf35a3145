#include "cli/fanout_node.h"

#include "base/text.h"
#include "cli/fanout_slurm.h"
#include "cli/gather.h"
#include "cli/pipeline.h"
#include "cli/progress.h"
#include "trace/json.h"

enum {
	/* With its tag, a line fits in one of Slurm's messages of 1024 bytes. */
	PART_BYTES = 700
};

static void dump_into(struct lt_merge *merge, pid_t pid, const struct lt_output *output,
		      const struct lt_listed_rank *listed)
{
	LT_AUTO(lt_trace_guard) struct lt_trace *trace = NULL;
	struct lt_error *error = lt_dump_process(pid, output, &trace);
	if (error)
		lt_progress_clear();
	else if (listed && !trace->process.rank.known)
		trace->process.rank = (struct lt_rank){ true, listed->rank, listed->size, "mpir" };
	lt_gather_result(merge, error, trace, NULL);
}

void lt_dump_ranks(struct lt_merge *merge, const lt_local_processes *ranks,
		   const struct lt_output *output)
{
	for (size_t i = 0; i < ranks->count; i++) {
		lt_progress_show("ranks dumped on this host", i, ranks->count);
		dump_into(merge, ranks->items[i].pid, output, NULL);
	}
}

/* The table names what the launcher started, which may be a wrapper or another launcher. */
void lt_dump_listed_rank(struct lt_merge *merge, const struct lt_listed_rank *listed,
			 const struct lt_output *output)
{
	LT_AUTO(lt_arena_deinit) struct lt_arena arena = { 0 };
	const lt_local_processes below = lt_local_ranks(&arena, listed->pid);
	LT_EACH(rank, &below)
		dump_into(merge, rank->pid, output, NULL);
	if (!below.count)
		dump_into(merge, listed->pid, output, listed);
}

static void dump_job(struct lt_merge *merge, const char *job_id, const struct lt_output *output)
{
	LT_AUTO(lt_arena_deinit) struct lt_arena arena = { 0 };
	const lt_local_processes ranks = lt_local_ranks(&arena, 0);
	LT_EACH(rank, &ranks)
		if (lt_same_string(rank->rank.job_id, job_id))
			dump_into(merge, rank->pid, output, NULL);
}

static struct lt_error *dump_listed(struct lt_merge *merge, char *const *operands,
				    const struct lt_output *output)
{
	for (; *operands; operands++) {
		uint64_t numbers[3];
		char *rest = *operands;
		for (size_t i = 0; i < LT_COUNT(numbers); i++)
			if (!rest ||
			    !lt_parse_uint(strsep(&rest, ":"), 10, LT_MAX_RANKS, &numbers[i]))
				return lt_usage_error("expected PID:RANK:SIZE");
		const struct lt_listed_rank listed = { (pid_t)numbers[0], (uint32_t)numbers[1],
						       (uint32_t)numbers[2] };
		lt_dump_listed_rank(merge, &listed, output);
	}
	return NULL;
}

static void answer(const char *node, const struct lt_trace *trace)
{
	size_t size;
	LT_AUTO_FREE char *text = lt_trace_to_json(trace, &size);
	size--; /* its only newline */
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (size_t at = 0; at < size; at += PART_BYTES)
		printf(LT_ANSWER_PART "%s %.*s\n", node, (int)LT_MIN(size - at, PART_BYTES),
		       text + at);
	printf(LT_ANSWER_END "%s\n", node);
}

static struct lt_error *dump_node(const struct lt_invocation *invocation)
{
	const char *slurm_job = lt_option_value(invocation, "slurm");
	const char *job_id = lt_option_value(invocation, "job");
	const char *node =
		slurm_job ? getenv("SLURMD_NODENAME") : lt_option_value(invocation, "node");
	if (!node)
		return lt_usage_error("this command is for a lanetrace of the same release to run");
	LT_AUTO(lt_arena_deinit) struct lt_arena arena = { 0 };
	LT_AUTO(lt_merge_guard) struct lt_merge *merge = lt_merge_create();
	const struct lt_output output = { 0 };
	if (slurm_job) {
		const lt_local_processes ranks = lt_slurm_ranks_here(&arena, slurm_job);
		lt_dump_ranks(merge, &ranks, &output);
	}
	if (job_id)
		dump_job(merge, job_id, &output);
	LT_TRY(dump_listed(merge, invocation->operands, &output));
	LT_AUTO(lt_trace_guard) struct lt_trace *trace = lt_merge_finish(merge);
	answer(node, trace);
	return NULL;
}

static const struct lt_command node_command = {
	.name = LT_NODE_COMMAND,
	.operands = "[PID:RANK:SIZE]...",
	.description = "Started on each node by dump --launcher and dump --slurm.",
	.options = LT_OPTIONS({ "node", "NAME", "the name to answer under", 0 },
			      { "job", "ID", "dump the ranks with this job id", 0 },
			      { "slurm", "JOB", "dump the ranks of this Slurm job", 0 }),
	.run = dump_node,
};
LT_COMMAND(node_command);
