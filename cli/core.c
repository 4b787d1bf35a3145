#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "capture/core/core.h"
#include "cli/gather.h"

struct cores {
	const struct lt_invocation *invocation;
	const struct lt_output *output;
	struct lt_core_options options;
};

static struct lt_error *read_core(void *argument, size_t index, const char **source_ret,
				  struct lt_trace **ret)
{
	const struct cores *cores = argument;
	const char *path = *source_ret = cores->invocation->operands[index];
	LT_AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return lt_error_os(errno, "open %s", path);
	LT_AUTO(lt_trace_guard) struct lt_trace *trace = lt_trace_create();
	LT_AUTO(lt_core_guard) struct lt_core *core = NULL;
	LT_TRY(lt_error_context(lt_core_capture(fd, &cores->options, trace, &core), "%s", path));
	lt_symbolize(trace, &cores->output->symbolize);
	*ret = trace;
	trace = NULL;
	return NULL;
}

static struct lt_error *readable_option(const struct lt_invocation *invocation, const char *name,
					const char **ret)
{
	*ret = lt_option_value(invocation, name);
	return *ret && access(*ret, R_OK) ? lt_error_os(errno, "use --%s %s", name, *ret) : NULL;
}

static struct lt_error *report_cores(const struct lt_invocation *invocation)
{
	if (!invocation->operand_count)
		return lt_usage_error("name the core file");
	LT_AUTO(lt_output_deinit) struct lt_output output = { 0 };
	LT_TRY(lt_output_init(&output, invocation));
	struct cores cores = { invocation, &output };
	LT_TRY(readable_option(invocation, "exe", &cores.options.executable));
	LT_TRY(readable_option(invocation, "sysroot", &cores.options.sysroot));
	output.symbolize.sysroot = cores.options.sysroot;
	return lt_gather_and_print(&output, invocation->operand_count, read_core, &cores);
}

static const struct lt_command core_command = {
	.name = "core",
	.operands = "FILE...",
	.summary = "report on core files",
	.description =
		"Reports on core files from the kernel or gcore, and merges several. The program and\n"
		"its libraries must be the builds that the job ran.",
	.options = LT_OPTIONS({ "exe", "FILE", "the program, if it has moved", 0 },
			      { "sysroot", "DIR", "look for the job's files under DIR", 0 }),
	.gives_report = true,
	.run = report_cores,
};
LT_COMMAND(core_command);
