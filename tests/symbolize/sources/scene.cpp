// The shapes of C++ that symbolizers get wrong, on one stack. It prints "ready" and waits for
// stdin.
#include <algorithm>

extern "C" int call_back(int (*callback)(int), int value);
extern "C" int wait_for_input(int value);

#define INLINE inline __attribute__((always_inline))
#define APART __attribute__((noinline))

static volatile int sink;

namespace mesh
{
template <typename T, int N> struct Halo {
	T cells[N];
	INLINE int poke(int at)
	{
		sink = wait_for_input(at + cells[at % N]);
		return sink;
	}
	APART int operator<<(int at)
	{
		return poke(at) + 1;
	}
};

namespace
{
INLINE int hidden_step(int at)
{
	Halo<int, 4> halo = { { sink, 2, 3, 4 } };
	return (halo << at) + 2;
}
} // namespace

APART int relax(int at)
{
	auto step = [at](int more) __attribute__((always_inline))
	{
		return hidden_step(at + more) + 3;
	};
	return step(sink) + 4;
}
} // namespace mesh

APART static int sorted(int value)
{
	int values[] = { value, sink, 3 };
	std::sort(values, values + 3, [](int a, int b) {
		if (a == 3)
			sink = mesh::relax(b);
		return a < b;
	});
	return values[1];
}

int main(int argc, char **)
{
	try {
		sink = call_back(sorted, argc);
	} catch (int code) {
		return code;
	}
	return 0;
}
