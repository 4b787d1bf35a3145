// Parks threads behind the standard library's glue, or fails there. prepare.sh builds it in
// several ways.
#include <atomic>
#include <cassert>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <functional>
#include <future>
#include <mutex>
#include <pthread.h>
#include <stdexcept>
#include <thread>
#include <unistd.h>

#define OWN_FRAME extern "C" __attribute__((noinline))

static std::mutex held, idle;
static std::condition_variable never;
static volatile int sink;

static void name_thread(const char *name)
{
	static std::atomic<int> named;
	pthread_setname_np(pthread_self(), name);
	if (++named == 6)
		dprintf(STDOUT_FILENO, "ready\n");
}

OWN_FRAME void park()
{
	while (!sink)
		pause();
}

OWN_FRAME void call_back(const std::function<void()> &callback)
{
	callback();
}

OWN_FRAME void in_function()
{
	name_thread("function");
	call_back([] { park(); });
}

OWN_FRAME void in_mutex()
{
	name_thread("mutex");
	const std::lock_guard<std::mutex> lock(held);
}

OWN_FRAME void in_condition()
{
	name_thread("condition");
	std::unique_lock<std::mutex> lock(idle);
	while (!sink)
		never.wait(lock);
}

OWN_FRAME void in_sleep()
{
	name_thread("sleep");
	sleep(100000);
}

OWN_FRAME void in_async()
{
	name_thread("async");
	park();
}

OWN_FRAME void odd(int depth);

OWN_FRAME void even(int depth)
{
	if (depth % 3)
		odd(depth - 1);
	else
		odd(depth - 1 + sink);
	sink = 0;
}

OWN_FRAME void odd(int depth)
{
	if (depth > 1)
		even(depth - 1);
	else
		park();
	sink = 0;
}

OWN_FRAME void in_recursion()
{
	name_thread("recursion");
	even(100);
}

OWN_FRAME void thrower()
{
	throw std::runtime_error("lost");
}

OWN_FRAME void checker()
{
	assert(sink == 1);
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "assert"))
		checker();
	if (argc > 1 && !strcmp(argv[1], "throw"))
		std::thread(thrower).join();
	held.lock();
	for (auto body : { in_function, in_mutex, in_condition, in_sleep, in_recursion })
		std::thread(body).detach();
	std::async(std::launch::async, in_async).get();
}
