/* A command line, with its arguments separated by zero bytes as in /proc. */
#include <stdint.h>
#include <string.h>

#include "capture/facts/secrets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	LT_AUTO(lt_arena_deinit) struct lt_arena arena = { 0 };
	const char *line = lt_arena_copy(&arena, data, size);
	lt_strings arguments = { 0 };
	for (const char *next = line; next < line + size; next += strlen(next) + 1)
		LT_APPEND(&arena, &arguments, next);
	LT_APPEND(&arena, &arguments, "--token=secret");
	lt_mask_arguments(&arena, &arguments);
	if (strcmp(arguments.items[arguments.count - 1], "--token=***"))
		abort();
	return 0;
}
