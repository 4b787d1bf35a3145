#include "tests/install/installed.h"

#include <grp.h>
#include <unistd.h>

enum {
	NOBODY = 65534
};

void become_ordinary_user(void)
{
	if (!geteuid() && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY)))
		_exit(126);
}

void check_crash(struct process *crasher)
{
	assert_int_equal(crasher->term_signal, SIGSEGV);
	const struct report report = only_report(crasher);
	assert_int_equal(report.trace->method, LT_METHOD_PTRACE);
	assert_matches(names_of(event_thread(report.trace)->stack), "^write_to_null < main < ");
	assert_matches(first_lines(report.text, 3), "null pointer.*write_to_null.*crasher.c:6");
}

void check_installation(const char *prefix)
{
	const char *program = text_of("%s/bin/lanetrace", prefix);
	shell("install %s %s", built("tests/install/programs/crasher"), scratch("crasher"));
	check_crash(RUN(.argv = WORDS(program, "run", "./crasher"),
			.before_exec = become_ordinary_user));
	assert_contains(output_of(RUN(.argv = WORDS(program, "doctor"),
				      .before_exec = become_ordinary_user)),
			text_of("%s/lib/liblanetrace.so gives a full report", prefix));
}
