#include "capture/live/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/live/proc.h"

enum { TRACER_STACK_BYTES = 1 << 20, EXIT_WAIT_MS = 1000 };

struct task {
	void (*function)(void *);
	void *argument;
	pid_t tid;
};

static void *run_task(void *argument)
{
	struct task *task = argument;
	task->tid = (pid_t)syscall(SYS_gettid);
	task->function(task->argument);
	return NULL;
}

void lt_run_as_tracer(void (*function)(void *), void *argument)
{
	struct task task = { function, argument, 0 };
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, TRACER_STACK_BYTES);
	pthread_t thread;
	if (!pthread_create(&thread, &attributes, run_task, &task))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);

	/* A join returns a moment before the kernel has let the tracees go. */
	const uint64_t deadline = lt_deadline_in_ms(EXIT_WAIT_MS);
	while (task.tid && !syscall(SYS_tgkill, getpid(), task.tid, 0) && lt_ms_until(deadline))
		usleep(50);
}

int lt_tracer_seize(pid_t tid)
{
	return ptrace(PTRACE_SEIZE, tid, NULL, NULL) ? errno : 0;
}

void lt_tracer_interrupt(pid_t tid)
{
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

/* No waitpid: it would take a held-back signal off the thread, to be lost if we were killed. */
bool lt_tracer_collect(pid_t tid, struct user_regs_struct *ret)
{
	if (ptrace(PTRACE_GETREGS, tid, NULL, ret))
		return false;
	if (lt_arch_is_native(ret) && lt_arch_restart_syscall(ret))
		ptrace(PTRACE_SETREGS, tid, NULL, ret);
	return true;
}

const char *lt_tracer_refusal(struct lt_target *target, int32_t proc_tid, int os_code)
{
	const int32_t tracer = lt_proc_task_number(target, proc_tid, "TracerPid");
	if (tracer)
		return lt_arena_format(&target->arena, "process %d is tracing it already", tracer);
	LT_AUTO_FREE char *scope = NULL;
	lt_error_destroy(
		lt_read_file_at(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", 16, &scope, NULL));
	/* A job's own reporter is let in at level 1. */
	if (os_code == EPERM && scope && *scope > (target->request ? '1' : '0'))
		return lt_arena_format(&target->arena, "kernel.yama.ptrace_scope is %c", *scope);
	if (target->request && lt_proc_task_number(target, proc_tid, "Seccomp"))
		return "a seccomp filter forbids it";
	return strerror(os_code);
}
