#include "trace/json_value.h"

#include <jansson.h>

size_t lt_field_item_size(const struct lt_field *field)
{
	switch (field->type) {
	case LT_BOOL:
		return sizeof(bool);
	case LT_INT32:
	case LT_UINT32:
	case LT_ENUM:
		return sizeof(uint32_t);
	case LT_UINT64:
	case LT_HEX:
		return sizeof(uint64_t);
	case LT_OBJECT:
		return field->schema->size;
	default:
		return sizeof(void *);
	}
}

static struct lt_arena *current_pool;

static void *pool_alloc(size_t size)
{
	return lt_arena_alloc(current_pool, 1, size);
}

static void pool_keep(void *memory)
{
	(void)memory;
}

void lt_json_pool_use(struct lt_arena *pool)
{
	current_pool = pool;
	json_set_alloc_funcs(pool_alloc, pool_keep);
}

void lt_json_pool_end(struct lt_arena *pool)
{
	json_set_alloc_funcs(malloc, free);
	current_pool = NULL;
	lt_arena_deinit(pool);
}
