/* CPython's three kinds of line table. */
#pragma once

#include "base/cursor.h"
#include "protocol/cpython.h"

/** The line of the instruction at this byte offset; 0 if it has none. */
uint32_t lt_python_line(enum lt_cpython_line_format format, struct lt_cursor table,
			int32_t first_line, uint64_t offset);
