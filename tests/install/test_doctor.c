#include "tests/install/installed.h"

#define DOCTOR(...) RUN(.argv = WORDS(LANETRACE, "doctor"), .env = WORDS(__VA_ARGS__))

static void check_finding(const struct process *doctor, int exit_code, const char *finding,
			  const char *remedy)
{
	assert_matches(doctor->out, text_of("^%s.*\n +-> .*%s", finding, remedy));
	assert_int_equal(doctor->exit_code, exit_code);
}

static void passes_and_leaves_nothing_behind(void **state)
{
	shell("mkdir %s", scratch("empty"));
	const char *out = output_of(DOCTOR(text_of("TMPDIR=%s", scratch("empty")),
					   text_of("LANETRACE_DIR=%s", scratch("empty/new/deep"))));
	assert_matches(out, "^ok +self-test .* gives a full report");
	assert_matches(out, "^ok +folder .*empty/new/deep");
	assert_matches(out, "^[a-z]+ +ptrace +Yama");
	assert_string_equal(shell("ls -A %s", scratch("empty")), "");
}

static void finds_a_missing_or_damaged_library(void **state)
{
	shell("cp %s %s", LANETRACE, scratch("lanetrace"));
	check_finding(RUN(.argv = WORDS("./lanetrace", "doctor")), 1,
		      "BROKEN +self-test +liblanetrace.so is neither", "one prefix");
	write_scratch("liblanetrace.so", "not a library\n");
	const struct process *doctor = RUN(.argv = WORDS("./lanetrace", "doctor"));
	check_finding(doctor, 1, "BROKEN +self-test +the crash left no report", "one prefix");
	assert_contains(doctor->out, "cannot be preloaded");
}

static void finds_settings_that_cost_the_report_or_part_of_it(void **state)
{
	check_finding(DOCTOR("LANETRACE_DISABLE=1"), 1, "BROKEN .*switched off", "unset");
	check_finding(DOCTOR("LANETRACE_REPORTER=/nonexistent"), 0, "limited .*addresses only",
		      "LANETRACE_REPORTER");
	check_finding(DOCTOR("LANETRACE_TIMEOUT=soon"), 0, "limited .*LANETRACE_TIMEOUT", "unset");
	check_finding(DOCTOR(text_of("LANETRACE_RULES=%s", write_scratch("my.rules", "\nhid x\n"))),
		      0, "limited +settings .*my.rules:2", "mend");
	check_finding(DOCTOR(text_of("LANETRACE_DIR=%s/below", write_scratch("file", ""))), 1,
		      "BROKEN +folder .*Not a directory", "LANETRACE_DIR");
}

static void judges_a_programs_debug_information(void **state)
{
	shell("cd %s && cp %s full && strip -g -o names full && strip -o bare full", scratch(""),
	      built("tests/install/programs/crasher"));
	const struct process *doctor = RUN_LANETRACE("doctor", "full", "names", "bare");
	assert_matches(doctor->out, "^ok .* full has names and lines");
	check_finding(doctor, 0, "limited .* names has names but no lines", "-g");
	check_finding(doctor, 0, "limited .* bare has only its exported names", "--debug-dir");
	check_finding(RUN_LANETRACE("doctor", "absent"), 1, "BROKEN .*absent", "program");
}

static void names_the_launcher(void **state)
{
	assert_contains(output_of(DOCTOR("OMPI_COMM_WORLD_RANK=3", "OMPI_COMM_WORLD_SIZE=4")),
			"this is rank 3 under openmpi");
	check_finding(DOCTOR("LANETRACE_PEERS=job", "PATH=/nonexistent"), 0,
		      "limited +launcher .*Slurm", "srun");
}

static void names_the_versions_of_rocm(void **state)
{
	shell("cd %s && install -D %s rocm/lib/librocm-dbgapi.so.0 && mkdir rocm/.info && "
	      "echo 5.2.3-109 > rocm/.info/version && touch rocm/lib/libhsa-runtime64.so.1",
	      scratch(""), built("tests/install/programs/libdbgapi.so"));
	const struct process *doctor =
		DOCTOR(text_of("ROCM_PATH=%s", scratch("rocm")), "LD_LIBRARY_PATH");
	assert_contains(doctor->out, "ROCm 5.2.3-109");
	check_finding(doctor, 0, "limited +GPU .*amd-dbgapi 0.64.2 is not supported",
		      "LANETRACE_DBGAPI");
	/* A remedy has its own line, and is given once. */
	shell("rm %s", scratch("rocm/lib/librocm-dbgapi.so.0"));
	assert_lacks(DOCTOR(text_of("ROCM_PATH=%s", scratch("rocm")), "LD_LIBRARY_PATH")->out,
		     "; install");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(passes_and_leaves_nothing_behind),
		TEST(finds_a_missing_or_damaged_library),
		TEST(finds_settings_that_cost_the_report_or_part_of_it),
		TEST(judges_a_programs_debug_information),
		TEST(names_the_launcher),
		TEST(names_the_versions_of_rocm),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
