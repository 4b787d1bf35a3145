#include "tests/filter/rows.h"

#include <inttypes.h>

static void destroy_rules(void *rules)
{
	lt_rules_destroy(rules);
}

struct lt_rules *rules_with(const char *text)
{
	struct lt_rules *rules = lt_rules_create();
	at_test_end(destroy_rules, rules);
	assert_ok(lt_rules_add_text(rules, "test.rules", text));
	return rules;
}

static const char *describe(const struct lt_stack *stack, bool with_hidden)
{
	require(stack);
	LT_AUTO_FREE char *text = NULL;
	size_t size = 0, cycle_left = 0;
	FILE *out = open_memstream(&text, &size);
	const char *separator = "";
	LT_EACH(row, &stack->rows) {
		if (with_hidden || !row->hidden_by) {
			fputs(separator, out);
			if (row->cycle_rows)
				fprintf(out, "%s%" PRIu64 "x[", row->cycle_estimated ? "~" : "",
					row->cycle_count);
			const char *unnamed = row->frame->kind == LT_FRAME_GAP ? "..." : "?";
			fprintf(out, row->hidden_by ? "(%s)" : "%s",
				row->name ? row->name : unnamed);
			separator = " ";
		}
		cycle_left += row->cycle_rows;
		if (cycle_left && !--cycle_left)
			fputc(']', out);
	}
	fclose(out);
	return text_of("%s", text);
}

const char *rows_of(const struct lt_stack *stack)
{
	return describe(stack, true);
}

const char *shown_of(const struct lt_stack *stack)
{
	return describe(stack, false);
}

const char *filter_lines(const char *rules, bool faulting, const char *const *lines)
{
	struct lt_trace *trace = new_trace();
	const struct lt_stack *stack = make_stack(trace, faulting, lines);
	lt_filter(trace, rules_with(rules));
	return rows_of(stack);
}
