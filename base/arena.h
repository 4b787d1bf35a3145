/* Many small objects with one lifetime. A zeroed struct is an empty arena. */
#pragma once

#include <stdarg.h>

#include "base/alloc.h"

struct lt_arena {
	struct lt_arena_block *blocks;
	char *next;
	size_t left;
	size_t total;
};

#define LT_NEW(arena, type) ((type *)lt_arena_alloc(arena, 1, sizeof(type)))
#define LT_NEW_ARRAY(arena, type, count) ((type *)lt_arena_alloc(arena, count, sizeof(type)))

/** Zeroed and aligned for any type. Never NULL. */
void *lt_arena_alloc(struct lt_arena *arena, size_t count, size_t size)
	__attribute__((returns_nonnull));
/** The copy is followed by a zero byte, so this also serves as strndup. */
void *lt_arena_copy(struct lt_arena *arena, const void *bytes, size_t size)
	__attribute__((returns_nonnull));
/** NULL stays NULL. */
char *lt_arena_string(struct lt_arena *arena, const char *text);
char *lt_arena_format(struct lt_arena *arena, const char *format, ...) LT_PRINTF(2);
char *lt_arena_vformat(struct lt_arena *arena, const char *format, va_list arguments);
/** Leaves an empty arena, ready for use again. */
void lt_arena_deinit(struct lt_arena *arena);
