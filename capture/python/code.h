/* Code objects: from a place in one to a frame with a name, file and line. Each is read once. */
#pragma once

#include "capture/python/runtime.h"

struct lt_python_codes {
	struct lt_target *target;
	const struct lt_cpython_layout *layout;

	/* Private; zeroed at first. */
	struct lt_arena arena;
	struct lt_map codes;  /* by address */
	struct lt_map frames; /* by place */
	uint64_t code_type, str_type, bytes_type;
	size_t line_table_bytes;
};

void lt_python_codes_deinit(struct lt_python_codes *codes);

/** Sets the place's identity. False if no code object is there. */
bool lt_python_codes_identify(struct lt_python_codes *codes, struct lt_cpython_place *place);
/** NULL if there is nothing to show; *lost_ret then tells a freed code object from a shim. */
struct lt_frame *lt_python_codes_frame(struct lt_python_codes *codes,
				       const struct lt_cpython_place *place, bool *lost_ret);
