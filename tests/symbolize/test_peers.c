/* Our frames against eu-stack's addresses and llvm-symbolizer's names, lines and inline chains. */
#include <inttypes.h>

#include "base/text.h"
#include "tests/symbolize/lookup.h"

static const char *const builds[] = { "gcc-O0",	  "gcc-O2",	  "gcc-lto",
				      "clang-O0", "clang-O2",	  "clang-lto",
				      "mixed",	  "dwarf4-fixed", "clang-split" };

static void agrees_with_llvm_on_every_byte_of_code(void **state)
{
	for (size_t i = 0; i < LT_COUNT(builds); i++)
		assert_true(compare_code_with_llvm(subject(builds[i]), 100000) > 300);
}

static const char *addresses_from_eu_stack(pid_t pid)
{
	return shell("DEBUGINFOD_URLS= eu-stack -q -p %d | awk '/^#/ { print $2 }'", pid);
}

static const char *addresses_of(const struct lt_stack *stack)
{
	const char *text = "";
	LT_EACH(frame, &stack->frames) {
		require((*frame)->module);
		text = text_of("%s0x%016" PRIx64 "\n", text,
			       (*frame)->module->load_bias + (*frame)->offset);
	}
	return text;
}

static void agrees_with_eu_stack_and_llvm_on_a_live_stack(void **state)
{
	for (size_t i = 0; i < LT_COUNT(builds); i++) {
		struct process *job = START(.argv = WORDS(subject(builds[i])));
		wait_for_output(job, "ready");
		wait_for_blocked_threads(job, 1);
		const struct lt_trace *trace = dump_of(job).trace;
		const struct lt_stack *stack = trace->threads.items[0].stack;
		assert_string_equal(addresses_of(stack), addresses_from_eu_stack(job->pid));
		assert_true(compare_with_llvm(trace, stack->frames.items[1]->module) >= 6);
		assert_matches(
			names_of(stack),
			"^read < read_one < wait_for_input < mesh::Halo<>::poke < "
			"mesh::Halo<>::operator<< < mesh::\\(anonymous namespace\\)::hidden_step < "
			"mesh::relax::(\\{lambda(#1)?\\}|\\$_[0-9])::operator\\(\\) < mesh::relax < "
			"sorted::.*operator\\(\\) < .* < std::sort<> < sorted < call_back < main < ");
		assert_int_equal(finish(job)->exit_code, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(agrees_with_llvm_on_every_byte_of_code),
		TEST(agrees_with_eu_stack_and_llvm_on_a_live_stack),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
