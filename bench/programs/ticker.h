/* Measures a process's pauses from inside: the longest gap between wake-ups 0.2 ms apart. */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static int64_t longest_gap_ns;

static void *tick(void *unused)
{
	for (int64_t before = 0;; usleep(200)) {
		struct timespec time;
		clock_gettime(CLOCK_MONOTONIC, &time);
		const int64_t now = time.tv_sec * 1000000000 + time.tv_nsec;
		if (before && now - before > __atomic_load_n(&longest_gap_ns, __ATOMIC_RELAXED))
			__atomic_store_n(&longest_gap_ns, now - before, __ATOMIC_RELAXED);
		before = now;
	}
	return unused;
}

void start_ticker(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, tick, NULL);
}

/** Since the last call. */
double longest_gap(void)
{
	return (double)__atomic_exchange_n(&longest_gap_ns, 0, __ATOMIC_RELAXED) / 1e9;
}

/** Prints the longest pause at once and for each byte of input, and ends with the input. */
__attribute__((noreturn)) void answer_with_pauses(void)
{
	start_ticker();
	do {
		printf("%f\n", longest_gap());
		fflush(stdout);
	} while (getchar() != EOF);
	_exit(0);
}
