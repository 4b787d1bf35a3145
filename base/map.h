/* A hash map from byte strings to pointers. A zeroed struct is an empty map. Keys are copied. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

struct lt_map {
	struct lt_map_entry *entries;
	size_t count;
	size_t capacity; /* 0 or a power of two */
	struct lt_arena keys;
};

/** The key's value, added as NULL if the key is new. The pointer lasts until the next addition. */
void **lt_map_slot(struct lt_map *map, const void *key, size_t key_size)
	__attribute__((returns_nonnull));
/** NULL if the key is absent. */
void *lt_map_find(const struct lt_map *map, const void *key, size_t key_size);
void lt_map_deinit(struct lt_map *map);

/** Chains through the seed. The same in every release, so results may be stored. */
uint64_t lt_hash(uint64_t seed, const void *bytes, size_t size);
/** NULL hashes as the empty string. */
uint64_t lt_hash_string(uint64_t seed, const char *text);
