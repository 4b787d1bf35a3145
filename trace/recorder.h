/* What the flight recorder knew: HIP errors, GPU faults, launches and buffers. */
#pragma once

#include "trace/schema.h"
#include "trace/trace.h"

struct lt_recorder {
	const char *hip_version;
};

extern const struct lt_schema lt_recorder_schema;
