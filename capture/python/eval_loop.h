/* Before 3.10 nothing on the stack marks a call of the evaluation loop: only its pc does. */
#pragma once

#include "capture/python/runtime.h"

struct lt_eval_loop {
	uint64_t start, end;
	uint64_t cold_start, cold_end; /* the part that a profile-guided build moves away */
};

struct lt_eval_loop lt_eval_loop_find(struct lt_target *target,
				      const struct lt_python_runtime *runtime);

static inline bool lt_eval_loop_holds(const struct lt_eval_loop *loop, uint64_t address)
{
	return (address >= loop->start && address < loop->end) ||
	       (address >= loop->cold_start && address < loop->cold_end);
}
