// A small solver with a bug: one halo is never allocated. `make demo` runs it.
#include <condition_variable>
#include <functional>
#include <mutex>
#include <pthread.h>
#include <thread>
#include <vector>

namespace pool
{
std::mutex lock;
std::condition_variable work_arrived, all_idle;
int idle;

void next_task()
{
	std::unique_lock<std::mutex> guard(lock);
	idle++;
	all_idle.notify_one();
	work_arrived.wait(guard, [] { return false; });
}

void start(int workers)
{
	for (int i = 0; i < workers; i++) {
		std::thread worker(next_task);
		pthread_setname_np(worker.native_handle(), "worker");
		worker.detach();
	}
	std::unique_lock<std::mutex> guard(lock);
	all_idle.wait(guard, [=] { return idle == workers; });
}
} // namespace pool

namespace mesh
{
template <typename Cell> struct Halo {
	Cell *cells = nullptr;

	void poke(int index, Cell value)
	{
		cells[index] = value;
	}
};

void relax(std::vector<Halo<double>> &halos)
{
	for (auto &halo : halos)
		halo.poke(2, 0.25);
}
} // namespace mesh

__attribute__((noinline)) void iterate(int steps, const std::function<void()> &step)
{
	for (int i = 0; i < steps; i++)
		step();
}

int main()
{
	pool::start(63);
	std::vector<double> north(16);
	std::vector<mesh::Halo<double>> halos(2);
	halos[0].cells = north.data();
	iterate(100, [&] { mesh::relax(halos); });
}
