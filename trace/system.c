#include "trace/system.h"

const struct lt_schema lt_system_schema =
	LT_SCHEMA(struct lt_system, NULL, LT_FIELD(struct lt_system, kernel, LT_STRING));
