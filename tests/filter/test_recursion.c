#include "tests/filter/rows.h"

/* One frame for each letter; capitals are glue, and "_" is a gap of `skipped` frames. */
static struct lt_stack *lettered(struct lt_trace *trace, const char *letters, struct lt_frame gap,
				 bool faulting)
{
	struct lt_frame *frames[128] = { ['_'] = (gap.kind = LT_FRAME_GAP,
						  lt_trace_frame(trace, &gap)) };
	struct lt_stack stack = { .faulting = faulting };
	for (; *letters; letters++) {
		struct lt_frame **frame = &frames[(size_t)*letters];
		if (!*frame)
			*frame = make_stack(trace, false, WORDS(text_of("%c", *letters)))
					 ->frames.items[0];
		LT_APPEND(test_arena(), &stack.frames, *frame);
	}
	return lt_trace_stack(trace, &stack);
}

static const struct lt_stack *folded(const char *letters, struct lt_frame gap, bool faulting)
{
	struct lt_trace *trace = new_trace();
	const struct lt_stack *stack = lettered(trace, letters, gap, faulting);
	lt_filter(trace, rules_with("hide function=[A-Z]"));
	return stack;
}

static const char *fold(const char *letters)
{
	return rows_of(folded(letters, (struct lt_frame){ 0 }, false));
}

static char *repeated(const char *part, size_t count)
{
	char *text = lt_arena_alloc(test_arena(), count + 1, strlen(part)), *end = text;
	while (count--)
		end = stpcpy(end, part);
	return text;
}

static void folds_one_or_several_functions(void **state)
{
	assert_string_equal(fold("xaam"), "x a a m");
	assert_string_equal(fold("xaaam"), "x 3x[a] m");
	assert_string_equal(fold("aaaaam"), "a 4x[a] m");
	assert_string_equal(fold("xabcabcabcabm"), "x 3x[a b c] a b m");
	assert_string_equal(fold("xaaabbbbm"), "x 3x[a] 4x[b] m");
	assert_string_equal(fold("xaaabaaabaaabm"), "x 3x[a a a b] m");
}

static void folds_by_function_and_not_by_call_site(void **state)
{
	assert_rows("", "x 4x[f] m", "x", "f|f.c:1", "f|f.c:2", "f|f.c:2", "f|f.c:1", "m");
	assert_rows("", "x f 3x[f] m", "x", "f|f.c:1", "f|f.c:2", "f|f.c:2", "f|f.c:2", "m");
	assert_rows("", "x run run run", "x", "run|a.py:1|python", "run|b.py:1|python",
		    "run|c.py:1|python");
}

static void folds_across_hidden_frames(void **state)
{
	assert_string_equal(fold("xaGaGaGm"), "x 3x[a (G)] m");
	assert_string_equal(fold("xaGaHHaaGKm"), "x 4x[a (G)] (K) m");
}

static void counts_across_a_gap(void **state)
{
	const struct lt_frame same = { .skipped = 998, .repeats = true };
	const struct lt_stack *stack = folded("xabababa_bababm", same, false);
	assert_string_equal(rows_of(stack), "x ~505x[a b] m");
	assert_int_equal(stack->rows.items[3].number, 1 + 505 * 2);
	assert_string_equal(rows_of(folded("xaaa_aaam", (struct lt_frame){ .skipped = 9 }, false)),
			    "x 3x[a] ... 3x[a] m");
	assert_string_equal(rows_of(folded("xaaa_bbbm", same, false)), "x 3x[a] ... 3x[b] m");
}

static char *tangle(uint64_t seed, size_t count, const char *letters)
{
	char *text = repeated("?", count);
	for (size_t i = 0; i < count; i++)
		text[i] = letters[next_random(&seed) % strlen(letters)];
	return text;
}

static void folds_recursion_in_no_fixed_order(void **state)
{
	assert_string_equal(fold(text_of("xyabc%sm", tangle(1, 2997, "abc"))),
			    "x y ~1000x[a b c] m");
	assert_string_equal(
		fold(text_of("xab%sqab%sm", tangle(1, 398, "ab"), tangle(2, 598, "ab"))),
		"x ~200x[a b] q ~300x[a b] m");
}

static void shows_glue_that_overflows_the_stack(void **state)
{
	const char *letters = text_of("x%sKm", repeated("GH", 500));
	assert_string_equal(rows_of(folded(letters, (struct lt_frame){ 0 }, true)),
			    "x 500x[G H] (K) m");
	assert_string_equal(shown_of(folded(letters, (struct lt_frame){ 0 }, false)), "x m");
}

/* Quadratic time would take hours on any of these. */
static void folds_the_deepest_stacks(void **state)
{
	const size_t most = 262140;
	assert_string_equal(fold(text_of("x%sm", repeated("abGc", most / 4))),
			    "x 65535x[a b (G) c] m");
	assert_string_equal(fold(text_of("xab%sm", tangle(3, most - 2, "ab"))),
			    "x ~131070x[a b] m");
	const char *wide = tangle(4, most, "abcdefghijklmnopqrstuvwxyz0123456789");
	assert_in_range(folded(wide, (struct lt_frame){ 0 }, false)->rows.count, most / 2, most);
}

static char *unfolded(const struct lt_stack *stack, size_t size)
{
	char *text = lt_arena_alloc(test_arena(), size + 1, 1), *end = text;
	for (size_t i = 0; i < stack->rows.count;) {
		const struct lt_row *rows = &stack->rows.items[i];
		const size_t count = LT_MAX(rows->cycle_rows, 1);
		require(i + count <= stack->rows.count && !rows->cycle_estimated);
		for (uint64_t copy = 0; copy < LT_MAX(rows->cycle_count, 1); copy++)
			for (size_t j = 0; j < count; j++)
				if (!rows[j].hidden_by) {
					require(end < text + size);
					*end++ = *rows[j].name;
				}
		i += count;
	}
	return text;
}

static void unfolds_to_what_it_was(void **state)
{
	struct lt_trace *trace = new_trace();
	const char *inputs[500];
	const struct lt_stack *stacks[LT_COUNT(inputs)];
	uint64_t seed = 5;
	for (size_t i = 0; i < LT_COUNT(inputs); i++) {
		inputs[i] = "x";
		for (size_t part = 0; part < 5; part++) {
			const char *cycle =
				tangle(next_random(&seed), next_random(&seed) % 5 + 1, "abcGH");
			inputs[i] =
				text_of("%s%s", inputs[i], repeated(cycle, next_random(&seed) % 7));
		}
		stacks[i] = lettered(trace, inputs[i], (struct lt_frame){ 0 }, false);
	}
	lt_filter(trace, rules_with("hide function=[A-Z]"));
	for (size_t i = 0; i < LT_COUNT(inputs); i++) {
		char *shown = text_of("%s", inputs[i]), *end = shown;
		for (const char *letter = inputs[i]; *letter; letter++)
			if (*letter >= 'a')
				*end++ = *letter;
		*end = '\0';
		assert_string_equal(unfolded(stacks[i], strlen(shown)), shown);
		LT_EACH(row, &stacks[i]->rows)
			assert_int_equal(*row->name, inputs[i][row->number]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(folds_one_or_several_functions),
		TEST(folds_by_function_and_not_by_call_site),
		TEST(folds_across_hidden_frames),
		TEST(counts_across_a_gap),
		TEST(folds_recursion_in_no_fixed_order),
		TEST(shows_glue_that_overflows_the_stack),
		TEST(folds_the_deepest_stacks),
		TEST(unfolds_to_what_it_was),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
