/* A call that can fail returns an error, which the caller owns, or NULL. */
#pragma once

#include "base/alloc.h"

struct lt_error {
	int os_code; /* errno, or 0 */
	char *message;
};

#define LT_NEW_ERROR __attribute__((returns_nonnull, warn_unused_result))

struct lt_error *lt_error_new(const char *format, ...) LT_PRINTF(1) LT_NEW_ERROR;
/** The format names the action: "open %s" gives "cannot open x: No such file or directory". */
struct lt_error *lt_error_os(int os_code, const char *format, ...) LT_PRINTF(2) LT_NEW_ERROR;
/** Puts "context: " before the message and returns the same error. NULL stays NULL. */
struct lt_error *lt_error_context(struct lt_error *error, const char *format, ...) LT_PRINTF(2);
/** Takes NULL. */
void lt_error_destroy(struct lt_error *error);

#ifdef __clang_analyzer__
/* The analyzer of clang 14 ignores returns_nonnull, and so follows a failed call as a good one. */
static inline struct lt_error *lt_error_is_set(struct lt_error *error)
{
	if (!error)
		__builtin_unreachable();
	return error;
}
#define lt_error_new(...) lt_error_is_set(lt_error_new(__VA_ARGS__))
#define lt_error_os(...) lt_error_is_set(lt_error_os(__VA_ARGS__))
#endif

/** Returns from the calling function if the call failed. */
#define LT_TRY(call)                                      \
	do {                                              \
		struct lt_error *const failure_ = (call); \
		if (failure_)                             \
			return failure_;                  \
	} while (0)
