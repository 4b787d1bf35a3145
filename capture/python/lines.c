#include "capture/python/lines.h"

enum {
	RANGE_WITHOUT_LINE = -128,
	ENTRY_START = 0x80,
	MORE_DIGITS = 0x40,
	DIGIT_BITS = 6,
	/* Kinds of entry. Those below the first keep the line. */
	KIND_PLUS_0 = 10,
	KIND_NO_COLUMNS = 13,
	KIND_NO_LINE = 15,
};

static int64_t line_from_steps(struct lt_cursor *table, int64_t line, uint64_t offset)
{
	for (uint64_t start = 0; table->left >= 2;) {
		start += lt_cursor_uint(table, 1);
		if (start > offset)
			break;
		line += (int8_t)lt_cursor_uint(table, 1);
	}
	return line;
}

static int64_t line_from_ranges(struct lt_cursor *table, int64_t line, uint64_t offset)
{
	for (uint64_t end = 0; table->left >= 2;) {
		end += lt_cursor_uint(table, 1);
		const int8_t step = (int8_t)lt_cursor_uint(table, 1);
		if (step != RANGE_WITHOUT_LINE)
			line += step;
		if (end > offset)
			return step == RANGE_WITHOUT_LINE ? 0 : line;
	}
	return 0;
}

static int64_t signed_number(struct lt_cursor *table)
{
	uint64_t number = 0, digit = MORE_DIGITS;
	for (unsigned shift = 0; digit & MORE_DIGITS && shift < 32; shift += DIGIT_BITS) {
		digit = lt_cursor_uint(table, 1);
		number |= (digit & (MORE_DIGITS - 1)) << shift;
	}
	return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

static int64_t line_from_locations(struct lt_cursor *table, int64_t line, uint64_t offset)
{
	for (uint64_t end = 0; table->left;) {
		const uint8_t first = (uint8_t)lt_cursor_uint(table, 1);
		if (!(first & ENTRY_START))
			continue; // Part of a column.
		const int kind = first >> 3 & 0xf;
		if (kind >= KIND_PLUS_0 && kind < KIND_NO_COLUMNS)
			line += kind - KIND_PLUS_0;
		else if (kind >= KIND_NO_COLUMNS && kind != KIND_NO_LINE)
			line += signed_number(table);
		end += 2 * ((first & 7u) + 1);
		if (end > offset)
			return kind == KIND_NO_LINE ? 0 : line;
	}
	return 0;
}

uint32_t lt_python_line(enum lt_cpython_line_format format, struct lt_cursor table,
			int32_t first_line, uint64_t offset)
{
	int64_t line = 0;
	switch (format) {
	case LT_PY_LINES_STEPS:
		line = line_from_steps(&table, first_line, offset);
		break;
	case LT_PY_LINES_RANGES:
		line = line_from_ranges(&table, first_line, offset);
		break;
	case LT_PY_LINES_LOCATIONS:
		line = line_from_locations(&table, first_line, offset);
		break;
	}
	return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
