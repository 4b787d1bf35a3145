#include "base/vector.h"

#include <string.h>

void *lt_vector_grow(struct lt_arena *arena, void *items, size_t *capacity, size_t item_size)
{
	const size_t old_capacity = *capacity;
	*capacity = LT_MAX(old_capacity * 2, 4);
	if (!arena)
		return lt_realloc(items, *capacity, item_size);
	void *grown = lt_arena_alloc(arena, *capacity, item_size);
	return old_capacity ? memcpy(grown, items, old_capacity * item_size) : grown;
}

void lt_vector_deinit(void *vector)
{
	LT_VECTOR(void) any;
	memcpy(&any, vector, sizeof(any));
	free(any.items);
	memset(vector, 0, sizeof(any));
}
