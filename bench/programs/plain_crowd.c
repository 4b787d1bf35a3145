// build: -fno-optimize-sibling-calls
/* As crowd.cpp with 256 threads 30 deep, but in plain C with little debug information. */
#include <semaphore.h>

#include "bench/programs/ticker.h"

static sem_t parked, never;

static __attribute__((noipa)) void descend(int depth);

static inline __attribute__((always_inline)) void forward(int depth)
{
	descend(depth - 1);
}

static void descend(int depth)
{
	if (depth > 1)
		forward(depth);
	else if (!sem_post(&parked))
		while (sem_wait(&never))
			continue;
}

static void *work(void *unused)
{
	descend(30);
	return unused;
}

int main(void)
{
	pthread_t thread;
	sem_init(&parked, 0, 0);
	sem_init(&never, 0, 0);
	for (int i = 0; i < 254; i++) {
		pthread_create(&thread, NULL, work, NULL);
		sem_wait(&parked);
	}
	answer_with_pauses();
}
