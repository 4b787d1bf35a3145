/* Many processes in one report. */
#pragma once

#include "trace/schema.h"
#include "trace/trace.h"

struct lt_job {
	const char *job_id;
};

extern const struct lt_schema lt_job_schema;
