/* One thread of a team is parked in the loop's body, and two wait for it at the barrier. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) void park(void)
{
	for (;;)
		pause();
}

__attribute__((noinline)) void relax(int parked)
{
	static _Atomic int named;
#pragma omp parallel num_threads(3)
	{
		const char *const names[] = { "first", "parked", "waiting" };
		pthread_setname_np(pthread_self(), names[omp_get_thread_num()]);
		if (++named == 3)
			dprintf(STDOUT_FILENO, "ready\n");
		if (omp_get_thread_num() == parked)
			park();
#pragma omp barrier
		puts("passed");
	}
}

int main(int argc, char **argv)
{
	relax(argc);
	return 0;
}
