/* A running job from outside: each node dumps and merges its ranks, and those are merged here. */
#pragma once

#include "cli/fanout_node.h"

/* clang-format off */
#define LT_FANOUT_OPTIONS                                                                        \
	{ "launcher", "PID", "dump the ranks of this mpirun, mpiexec, srun or torchrun", 0 },    \
	{ "slurm", "JOB", "dump the ranks of this Slurm job, through srun", 0 },                 \
	{ "remote-shell", "COMMAND", "how --launcher reaches other hosts (default: ssh)", 0 },   \
	{ "timeout", "SECONDS", "how long another host may take (default: 120)", 0 }
/* clang-format on */

bool lt_fanout_wanted(const struct lt_invocation *invocation);
/** On success the caller owns *ret: a merged trace, which lists the hosts that did not answer. */
struct lt_error *lt_fanout_dump(const struct lt_invocation *invocation,
				const struct lt_output *output, struct lt_trace **ret);
