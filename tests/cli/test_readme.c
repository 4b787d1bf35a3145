/* The README's sample is what the command above it prints. .ci/run runs its other commands. */
#include "tests/support/process.h"

/* Without what differs by machine and run: ids, offsets, and the C library's own frame. */
static const char *functions_in(const char *text)
{
	return shell(
		"sed -nE 's/^  #([1-9]) +([^ ]+).*/\\1 \\2/p; s/^(  read of .*\\)) in .*/\\1/p' %s",
		write_scratch("text", text));
}

static void the_sample_report_is_real(void **state)
{
	const char *sample = shell("sed -n '/^```console/,/^```$/p' README.md");
	const char *arguments = shell("sed -n 's|^\\$ build/lanetrace ||p' README.md");
	const struct process *job =
		RUN(.argv = WORDS("sh", "-c", text_of("exec %s %s", LANETRACE, arguments)));
	assert_int_equal(job->term_signal, SIGSEGV);
	assert_contains(functions_in(sample), "Perl_pp_unpack");
	assert_string_equal(functions_in(job->err), functions_in(sample));
}

static void every_link_in_the_manual_leads_somewhere(void **state)
{
	assert_string_equal(
		shell("for page in README.md docs/*.md; do "
		      "for link in $(sed -E 's/\\]\\(/\\n&/g' $page | sed -nE 's/^\\]\\(([^):#]+)[)#].*/\\1/p'); do "
		      "[ -e $(dirname $page)/$link ] || echo $page $link; done; done"),
		"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_sample_report_is_real),
		TEST(every_link_in_the_manual_leads_somewhere),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
