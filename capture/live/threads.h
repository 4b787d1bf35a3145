/* The threads of a live process: listing them, and getting their registers. */
#pragma once

#include "capture/live/proc.h"

enum lt_stop_order {
	LT_STOP_FRAGILE, /* in a call that any signal would end */
	LT_STOP_SLEEPING,
	LT_STOP_RUNNING, /* may be in the middle of a fork */
	LT_STOP_PARENT,
};

/* What only the live source needs to know of target->threads.items[i]. */
struct lt_live_thread {
	int32_t proc_tid;
	char state;
	bool spared; /* a stop would cut its read or write short */
	bool stuck;  /* in uninterruptible sleep for long */
	enum lt_stop_order order;
	bool seized, interrupted, settled;
};

struct lt_live_threads {
	struct lt_target *target;
	LT_VECTOR(struct lt_live_thread) live;
	struct lt_map known;	/* by proc_tid */
	bool own_pid_namespace; /* the job's tids are not those in /proc */
	bool job_forks;
	int32_t refused_tid;
	int refusal; /* ptrace's errno */
	size_t stopped_count;
	bool foreign; /* a 32-bit process */
	uint64_t stop_began_ns;
};

/** Lists the threads with their names and states, while they run. */
void lt_live_threads_init(struct lt_live_threads *threads, struct lt_target *target);
void lt_live_threads_deinit(struct lt_live_threads *threads);

/** On the tracer's thread: stops all that can be stopped in time, and reads their registers. */
void lt_live_threads_stop(struct lt_live_threads *threads);
/** Gets what /proc has for the threads that have no registers, and says why in their notes. */
void lt_live_threads_fill_in(struct lt_live_threads *threads);
