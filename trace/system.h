/* The machine and the job's settings, for tickets. */
#pragma once

#include "trace/schema.h"
#include "trace/trace.h"

struct lt_system {
	const char *kernel;
};

extern const struct lt_schema lt_system_schema;
