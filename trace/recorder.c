#include "trace/recorder.h"

const struct lt_schema lt_recorder_schema =
	LT_SCHEMA(struct lt_recorder, NULL, LT_FIELD(struct lt_recorder, hip_version, LT_STRING));
