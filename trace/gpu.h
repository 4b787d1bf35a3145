/* GPUs, dispatches, waves and lanes. */
#pragma once

#include "trace/schema.h"
#include "trace/trace.h"

struct lt_gpu {
	const char *missing;
};

extern const struct lt_schema lt_gpu_schema;
