#include "base/error.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#undef lt_error_new
#undef lt_error_os

#define FORMAT_ARGUMENTS(text, format)                      \
	do {                                                \
		va_list arguments;                          \
		va_start(arguments, format);                \
		if (vasprintf(text, format, arguments) < 0) \
			lt_out_of_memory();                 \
		va_end(arguments);                          \
	} while (0)

struct lt_error *lt_error_new(const char *format, ...)
{
	struct lt_error *error = lt_alloc(1, sizeof(*error));
	FORMAT_ARGUMENTS(&error->message, format);
	return error;
}

struct lt_error *lt_error_os(int os_code, const char *format, ...)
{
	LT_AUTO_FREE char *action = NULL;
	FORMAT_ARGUMENTS(&action, format);
	struct lt_error *error = lt_error_new("cannot %s: %s", action, strerror(os_code));
	error->os_code = os_code;
	return error;
}

struct lt_error *lt_error_context(struct lt_error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	LT_AUTO_FREE char *context = NULL;
	FORMAT_ARGUMENTS(&context, format);
	LT_AUTO_FREE char *cause = error->message;
	error->message = lt_format("%s: %s", context, cause);
	return error;
}

void lt_error_destroy(struct lt_error *error)
{
	if (error)
		free(error->message);
	free(error);
}
