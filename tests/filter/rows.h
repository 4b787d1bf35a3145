/* A filtered stack as one line of text. */
#pragma once

#include "filter/filter.h"
#include "tests/support/reports.h"

/** The built-in packs and then these rules. Destroyed when the test ends. */
struct lt_rules *rules_with(const char *text);

/** "leaf (hidden) 3x[a b] ~40x[c] main": innermost first, "?" for no name and "..." for a gap. */
const char *rows_of(const struct lt_stack *stack);
/** Likewise without the hidden rows. */
const char *shown_of(const struct lt_stack *stack);

/** Filters a stack made by make_stack, and gives rows_of it. */
const char *filter_lines(const char *rules, bool faulting, const char *const *lines);
#define assert_rows(rules, expected, ...) \
	assert_string_equal(filter_lines(rules, false, WORDS(__VA_ARGS__)), expected)
#define assert_crash_rows(rules, expected, ...) \
	assert_string_equal(filter_lines(rules, true, WORDS(__VA_ARGS__)), expected)
