#include "base/alloc.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

void lt_out_of_memory(void)
{
	fputs("lanetrace: out of memory\n", stderr);
	_exit(1);
}

void *lt_alloc(size_t count, size_t size)
{
	void *memory = calloc(LT_MAX(count, 1), LT_MAX(size, 1));
	if (!memory)
		lt_out_of_memory();
	return memory;
}

void *lt_realloc(void *old, size_t count, size_t size)
{
	void *memory = reallocarray(old, LT_MAX(count, 1), LT_MAX(size, 1));
	if (!memory)
		lt_out_of_memory();
	return memory;
}

char *lt_format(const char *format, ...)
{
	char *text;
	va_list arguments;
	va_start(arguments, format);
	const int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		lt_out_of_memory();
	return text;
}

void lt_free_guard(void *variable)
{
	free(*(void **)variable);
}

void lt_close_guard(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

void lt_fclose_guard(FILE *const *file)
{
	if (*file)
		fclose(*file);
}
