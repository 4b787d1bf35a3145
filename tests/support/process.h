/* Real child processes. Each leads its own process group, which is killed when the test ends. */
#pragma once

#include <signal.h>
#include <sys/wait.h>

#include "tests/support/test.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct launch {
	const char *const *argv;
	const char *const *env; /* "NAME=value" to set, "NAME" to unset */
	bool preload;
	const char *directory;	   /* default: the scratch folder */
	void (*before_exec)(void); /* runs in the child */
	uint32_t timeout_s;	   /* for each wait; default 120 */
};

struct process {
	pid_t pid;
	int input;	     /* a pipe to its stdin; finish closes it */
	const char *reports; /* its LANETRACE_DIR, which is its own and does not exist yet */
	const char *out_path, *err_path;
	uint32_t timeout_s;

	/* Set by finish. */
	bool finished;
	int status;	 /* from waitpid */
	int exit_code;	 /* -1 if it was killed */
	int term_signal; /* 0 if it exited */
	const char *out, *err;
};

struct process *start_process(const struct launch *launch) __attribute__((returns_nonnull));
/** Closes its stdin and waits for its end. */
struct process *finish(struct process *process) __attribute__((returns_nonnull));
#define START(...) start_process(&(struct launch){ __VA_ARGS__ })
#define RUN(...) finish(START(__VA_ARGS__))
#define RUN_LANETRACE(...) RUN(.argv = WORDS(LANETRACE, __VA_ARGS__))

/** Its stdout; fails unless it exits with 0. */
const char *output_of(const struct process *process);
/** Runs a shell command in the repository, and gives output_of it. */
const char *shell(const char *format, ...) LT_PRINTF(1);

/** Polls until the condition holds. Fails, naming `what`, if the process ends or time is up. */
void wait_until(struct process *process, bool (*condition)(void *), void *argument,
		const char *what);
/** Until its stdout holds the text. Returns all of it so far. */
const char *wait_for_output(struct process *process, const char *text);
/** Until at least `count` of its threads are blocked in system calls. */
void wait_for_blocked_threads(struct process *process, size_t count);

/** For before_exec: the process may leave a file named core* in its working directory. */
void allow_core_files(void);
/** For before_exec: ptrace fails with EPERM in the process and all that it starts. */
void forbid_ptrace(void);
