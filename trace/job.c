#include "trace/job.h"

const struct lt_schema lt_job_schema =
	LT_SCHEMA(struct lt_job, NULL, LT_FIELD(struct lt_job, job_id, LT_STRING));
