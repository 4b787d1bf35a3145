/*
 * measure FILE COMMAND...: runs the command, and writes its wall and CPU seconds and its peak KiB
 * to the file. A child of Python itself would start with Python's peak.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	const uint64_t began = lt_now_ns();
	const pid_t child = fork();
	if (!child) {
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	int status = 0;
	struct rusage usage = { 0 };
	wait4(child, &status, 0, &usage);
	const double wall = (double)(lt_now_ns() - began) / 1e9;
	FILE *out = fopen(argv[1], "w");
	if (!out)
		return 2;
	fprintf(out, "%f %f %ld\n", wall, seconds(usage.ru_utime) + seconds(usage.ru_stime),
		usage.ru_maxrss);
	fclose(out);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
