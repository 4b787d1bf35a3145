#include "symbolize/names.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	LT_AUTO(lt_arena_deinit) struct lt_arena arena = { 0 };
	const char *name = lt_arena_copy(&arena, data, size);
	/* The demanglers are libiberty's, so only the shortener and Fortran get random bytes. */
	const char *short_name = lt_is_mangled(name) ? lt_short_name(&arena, name)
						     : lt_name_function(&arena, name).name;
	if (*name && !*short_name)
		abort();
	return 0;
}
