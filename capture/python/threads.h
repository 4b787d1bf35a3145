/* Which of the target's threads a thread state belongs to, and who has or wants the GIL. */
#pragma once

#include "capture/python/chains.h"

struct lt_python_threads {
	struct lt_target *target;
	struct lt_map by_pthread;
	struct lt_map by_tid;
};

void lt_python_threads_init(struct lt_python_threads *threads, struct lt_target *target);
void lt_python_threads_deinit(struct lt_python_threads *threads);

/** NULL if its thread is gone, as in a child of fork. */
struct lt_target_thread *lt_python_thread_of(const struct lt_python_threads *threads,
					     const struct lt_python_chain *chain);
bool lt_python_waits_for_gil(const struct lt_python_runtime *runtime,
			     const struct lt_python_chains *chains,
			     const struct lt_target_thread *thread);
