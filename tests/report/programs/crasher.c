// build: -fstack-protector-strong -D_FORTIFY_SOURCE=2 -fno-optimize-sibling-calls -w -lm
/* One way to die for each verdict. The first argument names it. */
#include <assert.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scenes.h"

#define SCENE __attribute__((noinline)) static void

/* The compiler and the analyzer cannot see through these. */
static volatile uintptr_t zero;
static volatile int sink;
static void *volatile escaped;
static void (*volatile callback)(void);
static void (*volatile release)(void *) = free;
static void *(*volatile copy)(void *, const void *, size_t) = memcpy;

SCENE null_write(void)
{
	((volatile int *)zero)[4] = 1; /* the line at fault */
}

SCENE null_read(void)
{
	sink = *(volatile int *)zero;
}

SCENE null_copy(void)
{
	copy((void *)zero, "0123456789", 8);
}

SCENE null_call(void)
{
	callback();
}

SCENE wild_read(void)
{
	sink = *(volatile int *)(zero + 0x123456789000);
}

SCENE garbage_pointer(void)
{
	sink = *(volatile int *)(zero + 0xdeadbeefdeadbeef);
}

SCENE constant_write(void)
{
	escaped = "constant";
	*(volatile char *)escaped = 'C';
}

SCENE data_call(void)
{
	callback = (void (*)(void))calloc(1, 64);
	callback();
}

SCENE short_file(void)
{
	FILE *file = fopen("empty.dat", "w+");
	sink = *(volatile int *)mmap(NULL, 4096, PROT_READ, MAP_SHARED, fileno(file), 0);
}

SCENE integer_division(void)
{
	sink = sink / (int)zero;
}

SCENE float_division(void)
{
	feenableexcept(FE_DIVBYZERO);
	volatile double quotient = 1.0 / (double)zero;
}

SCENE illegal_instruction(void)
{
	__asm__ volatile("ud2");
}

SCENE breakpoint(void)
{
	__asm__ volatile("int3; nop");
}

SCENE forbidden_call(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getpriority, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, filter });
	syscall(SYS_getpriority, 0, 0);
}

SCENE failed_assertion(void)
{
	assert(sink > 41 && "cells remain");
}

SCENE plain_abort(void)
{
	abort();
}

SCENE double_free(void)
{
	escaped = malloc(24);
	release(escaped);
	release(escaped);
}

SCENE smashed_stack(void)
{
	char buffer[16];
	copy(buffer, "an overrun that just reaches the canary", 28 + zero);
}

SCENE fortified_copy(void)
{
	static char buffer[16];
	escaped = memcpy(buffer, "more than sixteen bytes of text", 24 + zero);
}

static void *idle(void *unused)
{
	pause();
	return NULL;
}

/* With a second thread malloc takes its lock, and it holds it when it follows the bad link. */
SCENE fault_in_malloc(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, idle, NULL);
	uintptr_t *volatile chunk = malloc(4000);
	escaped = malloc(4000);
	release(chunk);
	chunk[1] = 0x1230;
	escaped = malloc(5000);
}

static void expand(int depth);

SCENE visit(int depth)
{
	if (!zero)
		expand(depth + 1);
	sink = depth;
}

SCENE expand(int depth)
{
	visit(depth + 1);
	sink = depth;
}

__attribute__((noinline)) static void *load_graph(void *padding)
{
	/* Shifts the stack, so that either function may be the one to meet the guard. */
	escaped = __builtin_alloca((uintptr_t)padding + 1);
	visit(0);
	escaped = NULL;
	return NULL;
}

SCENE thread_overflow(void)
{
	const char *padding = getenv("PADDING");
	pthread_t thread;
	pthread_create(&thread, NULL, load_graph, (void *)(padding ? atol(padding) : 0));
	pthread_join(thread, NULL);
}

SCENE await_signal(void)
{
	puts("ready");
	fflush(stdout);
	sink = getchar();
}

static void stay_in_handler(int signal)
{
	sink = (int)write(STDOUT_FILENO, "ready\n", 6);
	char byte;
	sink = (int)read(STDIN_FILENO, &byte, 1);
	_exit(0);
}

SCENE stuck_handler(void)
{
	signal(SIGSEGV, stay_in_handler);
	null_write();
}

static const struct scene scenes[] = {
	ENTRY(null_write),	 ENTRY(null_read),	 ENTRY(null_copy),
	ENTRY(null_call),	 ENTRY(wild_read),	 ENTRY(garbage_pointer),
	ENTRY(constant_write),	 ENTRY(data_call),	 ENTRY(short_file),
	ENTRY(integer_division), ENTRY(float_division),	 ENTRY(illegal_instruction),
	ENTRY(breakpoint),	 ENTRY(forbidden_call),	 ENTRY(failed_assertion),
	ENTRY(plain_abort),	 ENTRY(double_free),	 ENTRY(smashed_stack),
	ENTRY(fortified_copy),	 ENTRY(fault_in_malloc), ENTRY(thread_overflow),
	ENTRY(await_signal),	 ENTRY(stuck_handler),
};

int main(int argc, char **argv)
{
	if (getenv("THREAD_NAME"))
		prctl(PR_SET_NAME, getenv("THREAD_NAME"));
	PLAY_SCENE(scenes, argv[1]);
	return 0;
}
