// build: -no-pie -fno-optimize-sibling-calls
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WHOLE __attribute__((noinline))

static int *volatile nowhere;
static volatile int zero;

static WHOLE void descend(long depth)
{
	volatile char frame[64];
	frame[0] = 1;
	if (depth)
		descend(depth - 1);
	while (frame[0])
		pause();
}

static void *run_thread(void *depth)
{
	descend((long)depth);
	return NULL;
}

static pthread_t start_threads(int count, long depth)
{
	pthread_t thread = 0;
	while (count--)
		pthread_create(&thread, NULL, run_thread, (void *)depth);
	return thread;
}

static WHOLE void free_twice(void)
{
	void (*volatile release)(void *) = free;
	char *block = malloc(4000), *fence = malloc(4000);
	start_threads(1, 0);
	release(block);
	release(block);
	release(fence);
}

/* What the kernel has, which the library hides from the usual call. */
static void *print_real_signal_stack(void *unused)
{
	stack_t stack;
	syscall(SYS_sigaltstack, NULL, &stack);
	const long below = syscall(SYS_rt_sigprocmask, SIG_BLOCK, (char *)stack.ss_sp - 8, NULL, 8);
	printf("%zu %s\n", stack.ss_size, below ? "guarded" : "open");
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;
	if (!strcmp(mode, "park")) {
		start_threads(256, 30);
		puts("ready");
		fflush(stdout);
		return getchar() != EOF || puts("ran on") < 0;
	}
	if (!strcmp(mode, "stacks")) {
		print_real_signal_stack(NULL);
		pthread_create(&thread, NULL, print_real_signal_stack, NULL);
		return pthread_join(thread, NULL);
	}
	if (!strcmp(mode, "overflow"))
		pthread_join(start_threads(1, -1), NULL);
	if (!strcmp(mode, "free-twice"))
		free_twice();
	if (!strcmp(mode, "null"))
		nowhere[4] = 1;
	if (!strcmp(mode, "divide"))
		return argc / zero;
	if (!strcmp(mode, "queue"))
		sigqueue(getpid(), SIGBUS, (union sigval){ .sival_int = 7 });
	return 0;
}
