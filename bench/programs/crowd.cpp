// build: -fno-optimize-sibling-calls -ldl
// crowd THREADS DEPTH [LIBRARY...]: parks threads in three distinct stacks of templates and inlined
// calls, and one more in each library. Answers each line of input with its longest pause.
#include <cstdlib>
#include <dlfcn.h>
#include <functional>
#include <semaphore.h>
#include <thread>

#include "bench/programs/ticker.h"

static sem_t parked, never;

static void park()
{
	sem_post(&parked);
	while (sem_wait(&never)) {
	}
}

namespace solver
{
template <int Kind, int Level> struct Stage {
	static inline __attribute__((always_inline)) void forward(int depth)
	{
		Stage<Kind, (Level + 1) % 30>::run(depth - 1);
	}

	static __attribute__((noipa)) void run(int depth)
	{
		depth > 1 ? forward(depth) : park();
	}
};
} // namespace solver

int main(int argc, char **argv)
{
	const std::function<void(int)> kinds[] = {
		[](int depth) { solver::Stage<0, 0>::run(depth); },
		[](int depth) { solver::Stage<1, 0>::run(depth); },
		[](int depth) { solver::Stage<2, 0>::run(depth); },
	};
	const int workers = atoi(argv[1]) - 2, depth = atoi(argv[2]);
	sem_init(&parked, 0, 0);
	sem_init(&never, 0, 0);
	for (int i = 0; i < workers; i++) {
		std::thread(kinds[i % 3], depth).detach();
		sem_wait(&parked);
	}
	for (int i = 3; i < argc; i++) {
		void *enter = dlsym(dlopen(argv[i], RTLD_NOW), "enter");
		std::thread(reinterpret_cast<void (*)(void (*)())>(enter), park).detach();
		sem_wait(&parked);
	}
	answer_with_pauses();
}
