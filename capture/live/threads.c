#include "capture/live/threads.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/live/tracer.h"

enum {
	/* A runnable thread needs a processor, which a loaded node may be slow to give. */
	STOP_DEADLINE_MS = 5000,
	UNINTERRUPTIBLE_WAIT_MS = 50,
	STATE_CHECK_MS = 2,
	MAX_LISTINGS = 64,
	ATOMIC_WRITE_BYTES = 4096,
};

static const char *state_name(char state)
{
	switch (state) {
	case 'R':
		return "running";
	case 'D':
		return "uninterruptible";
	case 'T':
	case 't':
		return "stopped";
	case 'Z':
	case 'X':
		return "exited";
	default:
		return "sleeping";
	}
}

/* A terminal or a socket also takes part of a small write. */
static bool is_atomic_write(const struct lt_target *target, uint64_t fd, uint64_t size)
{
	char path[32], file[sizeof("pipe:")] = "";
	snprintf(path, sizeof(path), "fd/%d", (int)fd);
	(void)!readlinkat(target->proc_fd, path, file, sizeof(file) - 1);
	return size <= (strcmp(file, "pipe:") ? 1 : ATOMIC_WRITE_BYTES);
}

/* The kernel ends such a call with a short count when it is stopped part way. */
static bool may_be_part_done(const struct lt_target *target, const struct lt_target_thread *thread)
{
	const uint64_t *argument = thread->syscall_arguments;
	switch (thread->syscall) {
	case SYS_write:
	case SYS_sendto:
		return !is_atomic_write(target, argument[0], argument[2]);
	case SYS_writev:
	case SYS_sendmsg:
	case SYS_sendmmsg:
	case SYS_sendfile:
	case SYS_pwritev2:
	case SYS_recvmmsg:
		return true;
	case SYS_io_getevents:
		return argument[1] > 1;
	case SYS_recvfrom:
		return argument[3] & MSG_WAITALL;
	case SYS_recvmsg:
		return argument[2] & MSG_WAITALL;
	default:
		return false;
	}
}

/* Any signal ends these with EINTR, also one that the job ignores. Others start again. */
static bool fails_when_woken(int64_t syscall)
{
	enum {
		EPOLL_PWAIT2 = 441
	}; /* newer than the oldest headers that we build with */
	static const int16_t calls[] = { SYS_epoll_wait,      SYS_epoll_pwait, EPOLL_PWAIT2,
					 SYS_rt_sigtimedwait, SYS_semop,       SYS_semtimedop,
					 SYS_io_getevents,    SYS_accept,      SYS_accept4,
					 SYS_connect,	      SYS_recvfrom,    SYS_recvmsg };
	for (size_t i = 0; i < LT_COUNT(calls); i++)
		if (calls[i] == syscall)
			return true;
	return false;
}

static enum lt_stop_order stop_order(char state, int64_t syscall)
{
	if (syscall == SYS_wait4 || syscall == SYS_waitid)
		return LT_STOP_PARENT;
	if (state != 'S')
		return LT_STOP_RUNNING;
	return fails_when_woken(syscall) ? LT_STOP_FRAGILE : LT_STOP_SLEEPING;
}

static bool job_ends(const struct lt_target *target)
{
	return target->request && target->request->flags & LT_REQUEST_JOB_ENDS;
}

static void add_thread(struct lt_live_threads *threads, int32_t tid)
{
	struct lt_target *target = threads->target;
	struct lt_task_status status;
	if (!lt_proc_task_status(target, tid, &status))
		return;
	struct lt_target_thread thread = { .inner_tid = tid, .syscall = -1 };
	if (threads->own_pid_namespace)
		thread.inner_tid = lt_proc_task_number(target, tid, "NSpid");
	thread.thread = (struct lt_thread){
		.tid = target->request ? thread.inner_tid : tid,
		.name = lt_arena_string(&target->trace->arena, status.name),
		.state = state_name(status.state),
		.cpu_time_ms = status.cpu_time_ms,
	};
	threads->job_forks |= status.has_had_children && !job_ends(target);
	struct lt_target_thread blocked = thread;
	const bool spared = status.state == 'S' && !job_ends(target) &&
			    lt_proc_task_blocked(target, tid, &blocked) &&
			    may_be_part_done(target, &blocked);
	LT_APPEND(&target->arena, &target->threads, thread);
	LT_APPEND(NULL, &threads->live,
		  (struct lt_live_thread){ .proc_tid = tid,
					   .state = status.state,
					   .spared = spared,
					   .order = stop_order(status.state, blocked.syscall),
					   .settled = spared || status.state == 'Z' });
}

/* True if there were any. */
static bool add_new_threads(struct lt_live_threads *threads)
{
	LT_AUTO(lt_vector_deinit) lt_tids tids = { 0 };
	lt_proc_list_threads(threads->target, &tids);
	const size_t before = threads->live.count;
	LT_EACH(tid, &tids) {
		void **known = lt_map_slot(&threads->known, tid, sizeof(*tid));
		if (!*known)
			add_thread(threads, *tid);
		*known = threads;
	}
	return threads->live.count > before;
}

void lt_live_threads_init(struct lt_live_threads *threads, struct lt_target *target)
{
	const int32_t pid = target->trace->process.pid;
	const int32_t inner_pid = lt_proc_task_number(target, pid, "NSpid");
	*threads = (struct lt_live_threads){ .target = target,
					     .own_pid_namespace = inner_pid && inner_pid != pid };
	add_new_threads(threads);
}

void lt_live_threads_deinit(struct lt_live_threads *threads)
{
	lt_vector_deinit(&threads->live);
	lt_map_deinit(&threads->known);
}

/* The thread's id in our PID namespace is also the one that the report shows. */
static pid_t ptrace_id(const struct lt_live_threads *threads, const struct lt_live_thread *live)
{
	return threads->target->threads.items[live - threads->live.items].thread.tid;
}

static void seize(struct lt_live_threads *threads, struct lt_live_thread *live)
{
	if (live->settled || live->seized)
		return;
	const int code = lt_tracer_seize(ptrace_id(threads, live));
	live->seized = !code;
	live->settled = code != 0;
	struct lt_task_status status = { .state = 'X' };
	if (code)
		lt_proc_task_status(threads->target, live->proc_tid, &status);
	if (code && (code == ESRCH || status.state == 'Z' || status.state == 'X')) {
		live->state = 'X';
	} else if (code) {
		threads->refusal = code;
		threads->refused_tid = live->proc_tid;
	}
}

static void interrupt(struct lt_live_threads *threads, struct lt_live_thread *live)
{
	if (live->seized && !live->interrupted)
		lt_tracer_interrupt(ptrace_id(threads, live));
	live->interrupted = live->seized;
}

static void collect(struct lt_live_threads *threads, struct lt_live_thread *live)
{
	struct user_regs_struct registers;
	if (!lt_tracer_collect(ptrace_id(threads, live), &registers))
		return;
	lt_arch_from_ptrace(&registers,
			    &threads->target->threads.items[live - threads->live.items]);
	threads->foreign |= !lt_arch_is_native(&registers);
	threads->stopped_count++;
	live->settled = true;
}

static void give_up_if_hopeless(struct lt_live_threads *threads, struct lt_live_thread *live,
				uint64_t waited_ms)
{
	const uint64_t uninterruptible_ms = live->stuck ? 0 : UNINTERRUPTIBLE_WAIT_MS;
	struct lt_task_status status = { .state = 'X' };
	lt_proc_task_status(threads->target, live->proc_tid, &status);
	const bool gone = status.state == 'X' || status.state == 'Z';
	if (gone || waited_ms >= (status.state == 'D' ? uninterruptible_ms : STOP_DEADLINE_MS)) {
		live->state = gone ? 'X' : status.state;
		live->settled = true;
	}
}

static void wait_for_stops(struct lt_live_threads *threads)
{
	const uint64_t began = lt_now_ns();
	for (uint64_t checked_ms = 0, round = 0;; round++) {
		const uint64_t waited_ms = (lt_now_ns() - began) / LT_NS_PER_MS;
		const bool check = round > 1 && waited_ms >= checked_ms + STATE_CHECK_MS;
		size_t waiting = 0;
		LT_EACH(live, &threads->live) {
			if (live->interrupted && !live->settled)
				collect(threads, live);
			if (live->interrupted && !live->settled && check)
				give_up_if_hopeless(threads, live, waited_ms);
			waiting += live->interrupted && !live->settled;
		}
		if (!waiting)
			return;
		checked_ms = check ? waited_ms + waited_ms / 4 : checked_ms;
		if (round < 2)
			sched_yield();
		else
			usleep(50);
	}
}

/* These may never stop, so the wait for them to wake is spent before anything is held. */
static void find_stuck_threads(struct lt_live_threads *threads)
{
	const uint64_t deadline = lt_deadline_in_ms(UNINTERRUPTIBLE_WAIT_MS);
	LT_EACH(live, &threads->live) {
		struct lt_task_status status = { .state = live->state };
		while (status.state == 'D' &&
		       lt_proc_task_status(threads->target, live->proc_tid, &status) &&
		       status.state == 'D' && lt_ms_until(deadline))
			usleep(STATE_CHECK_MS * 1000);
		live->stuck = status.state == 'D';
	}
}

static void stop_group(struct lt_live_threads *threads, enum lt_stop_order first,
		       enum lt_stop_order last)
{
	for (enum lt_stop_order order = first; order <= last; order++)
		LT_EACH(live, &threads->live)
			if (live->order == order)
				seize(threads, live);
	for (enum lt_stop_order order = first; order <= last; order++)
		LT_EACH(live, &threads->live)
			if (live->order == order)
				interrupt(threads, live);
}

/*
 * A signal that the job ignores, such as SIGCHLD, is no longer dropped once the thread that it is
 * for is traced. If that thread is stopped, the kernel wakes another, which may be in a call that
 * this breaks. So those go first and parents last. The rest could have become either since they
 * were listed: all of them are seized before any is stopped, so that a broken call can still be
 * mended.
 */
void lt_live_threads_stop(struct lt_live_threads *threads)
{
	find_stuck_threads(threads);
	LT_EACH(live, &threads->live)
		if (threads->job_forks &&
		    lt_proc_task_has_children(threads->target, live->proc_tid))
			live->order = LT_STOP_PARENT;
	threads->stop_began_ns = lt_now_ns();
	for (int listing = 0; listing < MAX_LISTINGS; listing++) {
		stop_group(threads, LT_STOP_FRAGILE, LT_STOP_FRAGILE);
		stop_group(threads, LT_STOP_SLEEPING, LT_STOP_RUNNING);
		stop_group(threads, LT_STOP_PARENT, LT_STOP_PARENT);
		wait_for_stops(threads);
		if (!threads->stopped_count || !add_new_threads(threads))
			break;
	}
	/* One that was given up on may have stopped since. */
	LT_EACH(live, &threads->live)
		if (live->interrupted && live->state == 'D' &&
		    !threads->target->threads.items[live - threads->live.items].has_registers)
			collect(threads, live);
}

static const char *why_not_stopped(const struct lt_live_thread *live, bool blocked)
{
	if (live->state == 'X' || live->state == 'Z')
		return NULL;
	if (live->spared)
		return blocked ? NULL
			       : "not stopped, so as not to cut a read or write short, and it ran on";
	if (live->state == 'D')
		return blocked ? "in uninterruptible sleep, so it was read without being stopped"
			       : "in uninterruptible sleep, so it could not be stopped";
	if (blocked)
		return NULL;
	return live->interrupted ? "it did not stop in time" : "its registers could not be read";
}

void lt_live_threads_fill_in(struct lt_live_threads *threads)
{
	for (size_t i = 0; i < threads->live.count; i++) {
		struct lt_target_thread *thread = &threads->target->threads.items[i];
		const struct lt_live_thread *live = &threads->live.items[i];
		if (thread->has_registers)
			continue;
		const bool blocked = lt_proc_task_blocked(threads->target, live->proc_tid, thread);
		thread->thread.state = state_name(live->state);
		thread->thread.note = why_not_stopped(live, blocked);
	}
}
