/* The C half of the scene. */
#include <unistd.h>

static volatile int sink;

static inline __attribute__((always_inline)) int read_one(int value)
{
	char byte;
	return (int)read(STDIN_FILENO, &byte, 1) + value;
}

__attribute__((noinline)) int wait_for_input(int value)
{
	sink = (int)write(STDOUT_FILENO, "ready\n", 6);
	return read_one(value) + sink;
}

__attribute__((noinline)) int call_back(int (*callback)(int), int value)
{
	return callback(value) + sink;
}

#ifdef WITH_UNUSED
#define TIMES_16(x) x x x x x x x x x x x x x x x x
/* The linker drops it, and its lines then claim the first 40 KiB, where the real code lies. */
void unused(void)
{
	TIMES_16(TIMES_16(TIMES_16(sink = 1;)))
}
#endif
