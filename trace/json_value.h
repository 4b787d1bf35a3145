/* What the writer and the reader of stored reports share. */
#pragma once

#include "base/vector.h"
#include "trace/schema.h"

/* Any LT_VECTOR. */
typedef LT_VECTOR(char) __attribute__((may_alias)) lt_any_vector;

/** The size in memory of one value of the field. */
size_t lt_field_item_size(const struct lt_field *field);

/**
 * Until lt_json_pool_end, jansson takes its memory from the arena, and nothing needs a
 * json_decref. A report is many small values with one lifetime, so this halves the time.
 */
void lt_json_pool_use(struct lt_arena *pool);
void lt_json_pool_end(struct lt_arena *pool);
