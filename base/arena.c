#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
	SMALLEST_BLOCK_BYTES = 2048,
	LARGEST_BLOCK_BYTES = 256 << 10
};

struct lt_arena_block {
	struct lt_arena_block *next;
	max_align_t data[];
};

static char *add_block(struct lt_arena *arena, size_t bytes)
{
	struct lt_arena_block *block = lt_alloc(1, sizeof(*block) + bytes);
	block->next = arena->blocks;
	arena->blocks = block;
	arena->total += bytes;
	return (char *)block->data;
}

void *lt_arena_alloc(struct lt_arena *arena, size_t count, size_t size)
{
	size_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
		lt_out_of_memory();
#ifdef __SANITIZE_ADDRESS__
	/* A block for each object lets the sanitizer see overruns. */
	return add_block(arena, bytes);
#endif
	bytes = (LT_MAX(bytes, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if (bytes > arena->left) {
		const size_t block_bytes =
			LT_MIN(arena->total + SMALLEST_BLOCK_BYTES, LARGEST_BLOCK_BYTES);
		if (bytes > block_bytes / 4)
			return add_block(arena, bytes);
		arena->next = add_block(arena, block_bytes);
		arena->left = block_bytes;
	}
	char *object = arena->next;
	arena->next += bytes;
	arena->left -= bytes;
	return object;
}

void *lt_arena_copy(struct lt_arena *arena, const void *bytes, size_t size)
{
	void *copy = lt_arena_alloc(arena, size + 1, 1);
	return size ? memcpy(copy, bytes, size) : copy;
}

char *lt_arena_string(struct lt_arena *arena, const char *text)
{
	return text ? lt_arena_copy(arena, text, strlen(text)) : NULL;
}

char *lt_arena_vformat(struct lt_arena *arena, const char *format, va_list arguments)
{
	LT_AUTO_FREE char *text = NULL;
	if (vasprintf(&text, format, arguments) < 0)
		lt_out_of_memory();
	return lt_arena_string(arena, text);
}

char *lt_arena_format(struct lt_arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = lt_arena_vformat(arena, format, arguments);
	va_end(arguments);
	return text;
}

void lt_arena_deinit(struct lt_arena *arena)
{
	while (arena->blocks) {
		struct lt_arena_block *block = arena->blocks;
		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct lt_arena){ 0 };
}
