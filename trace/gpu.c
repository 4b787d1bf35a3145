#include "trace/gpu.h"

const struct lt_schema lt_gpu_schema =
	LT_SCHEMA(struct lt_gpu, NULL, LT_FIELD(struct lt_gpu, missing, LT_STRING));
