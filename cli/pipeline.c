#include "cli/pipeline.h"

#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/gpu/gpu.h"
#include "capture/live/live.h"

enum {
	GPU_DEADLINE_MS = 20000,
	MAX_HOST_CHARACTERS = 64
};

struct lt_error *lt_dump_process(pid_t pid, const struct lt_output *output, struct lt_trace **ret)
{
	LT_AUTO(lt_trace_guard) struct lt_trace *trace = lt_trace_create();
	LT_AUTO(lt_live_guard) struct lt_live *live = NULL;
	LT_TRY(lt_live_capture(&(struct lt_live_options){ .pid = pid }, trace, &live));
	struct lt_target *target = lt_live_target(live);
	const uint64_t deadline = output->symbolize.deadline_ns;
	const struct lt_gpu_options gpu = {
		.dbgapi_path = getenv("LANETRACE_DBGAPI"),
		.library_path = lt_target_getenv(target, "LD_LIBRARY_PATH"),
		.deadline_ns = deadline ? deadline : lt_deadline_in_ms(GPU_DEADLINE_MS),
	};
	lt_gpu_read_waves(target, &gpu);
	lt_symbolize(trace, &output->symbolize);
	*ret = trace;
	trace = NULL;
	return NULL;
}

char *lt_report_stem(const struct lt_process *process, uint32_t sequence, const char *directory)
{
	char host[MAX_HOST_CHARACTERS + 1], rank[sizeof("rank4294967295-")] = "";
	snprintf(host, sizeof(host), "%s", process->host ? process->host : "unknown");
	for (char *c = host; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("-._", *c))
			*c = '_';
	if (process->rank.known)
		snprintf(rank, sizeof(rank), "rank%u-", process->rank.rank);
	return lt_format("%s/lanetrace-%s-%s%d-%u", directory, host, rank, process->pid, sequence);
}

static struct lt_error *store_as(const struct lt_trace *trace, const struct lt_view *view,
				 const char *path)
{
	LT_AUTO_FREE char *bytes = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&bytes, &size);
	if (!out)
		lt_out_of_memory();
	lt_report_write(out, trace, view);
	if (fclose(out))
		lt_out_of_memory();
	return lt_replace_file(path, bytes, size);
}

struct lt_error *lt_store_report(const struct lt_trace *trace, const char *directory,
				 const struct lt_view *view, char **text_path_ret)
{
	LT_TRY(lt_make_directories(directory));
	LT_AUTO_FREE char *stem = lt_report_stem(&trace->process, trace->event.sequence, directory);
	LT_AUTO_FREE char *json_path = lt_format("%s.json", stem);
	LT_TRY(store_as(trace, &(struct lt_view){ .format = LT_FORMAT_JSON }, json_path));
	if (!view)
		return NULL;
	LT_AUTO_FREE char *text_path = lt_format("%s.txt", stem);
	LT_TRY(store_as(trace, &(struct lt_view){ .elided = view->elided }, text_path));
	if (text_path_ret) {
		*text_path_ret = text_path;
		text_path = NULL;
	}
	return NULL;
}
