/*
 * overhead threads: seconds for one pthread_create and join.
 * overhead start LIBRARY...: seconds for one run of /bin/true under each, taken in turn.
 * Each figure is a median.
 */
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"

enum {
	ROUNDS = 1001,
	MAX_LIBRARIES = 4
};

static uint64_t times[MAX_LIBRARIES][ROUNDS];

static int compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void *do_nothing(void *unused)
{
	return unused;
}

static void start_thread(void)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL))
		exit(1);
}

static void start_program(const char *library)
{
	char setting[4096];
	snprintf(setting, sizeof(setting), "LD_PRELOAD=%s", library);
	pid_t pid;
	int status;
	if (posix_spawn(&pid, "/bin/true", NULL, NULL, (char *[]){ "true", NULL },
			(char *[]){ setting, NULL }) ||
	    waitpid(pid, &status, 0) != pid || status)
		exit(1);
}

int main(int argc, char **argv)
{
	const int libraries = argc - 2, columns = libraries ? libraries : 1;
	if (libraries < 0 || libraries > MAX_LIBRARIES)
		return 2;
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < columns; i++) {
			const uint64_t began = lt_now_ns();
			libraries ? start_program(argv[2 + i]) : start_thread();
			times[i][round] = lt_now_ns() - began;
		}
	}
	for (int i = 0; i < columns; i++) {
		qsort(times[i], ROUNDS, sizeof(uint64_t), compare);
		const uint64_t median = times[i][ROUNDS / 2];
		printf("%.9f\n", (double)median / 1e9);
	}
	return 0;
}
