#include "cli/library.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>

struct lt_error *lt_library_path(char **ret)
{
	static const char *const places[] = { ".", "../lib", "../lib64" };
	LT_AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	if (!program)
		return lt_error_os(errno, "find this program through /proc/self/exe");
	const char *directory = dirname(program);
	for (size_t i = 0; i < LT_COUNT(places); i++) {
		LT_AUTO_FREE char *path = lt_format("%s/%s/liblanetrace.so", directory, places[i]);
		char *found = realpath(path, NULL);
		if (found) {
			*ret = found;
			return NULL;
		}
	}
	return lt_error_new("liblanetrace.so is neither in %s nor in ../lib from there", directory);
}
