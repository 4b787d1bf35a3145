#include "base/map.h"

#include <stdlib.h>
#include <string.h>

struct lt_map_entry {
	uint64_t hash;
	const void *key; /* NULL in a free entry */
	size_t key_size;
	void *value;
};

static uint64_t mix(uint64_t state, uint64_t word)
{
	state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	state = (state ^ state >> 32) * UINT64_C(0xd6e8feb86659fd93);
	return state ^ state >> 29;
}

uint64_t lt_hash(uint64_t seed, const void *bytes, size_t size)
{
	const uint8_t *next = bytes;
	uint64_t state = mix(seed, size + 1), word;
	for (; size >= sizeof(word); size -= sizeof(word), next += sizeof(word)) {
		memcpy(&word, next, sizeof(word));
		state = mix(state, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *next++;
	return mix(state, word);
}

uint64_t lt_hash_string(uint64_t seed, const char *text)
{
	return lt_hash(seed, text, text ? strlen(text) : 0);
}

static struct lt_map_entry *probe(const struct lt_map *map, uint64_t hash, const void *key,
				  size_t key_size)
{
	for (size_t i = hash;; i++) {
		struct lt_map_entry *entry = &map->entries[i & (map->capacity - 1)];
		if (!entry->key || (entry->hash == hash && entry->key_size == key_size &&
				    (!key_size || !memcmp(entry->key, key, key_size))))
			return entry;
	}
}

static void grow(struct lt_map *map)
{
	LT_AUTO_FREE struct lt_map_entry *old = map->entries;
	const size_t old_capacity = map->capacity;
	map->capacity = LT_MAX(old_capacity * 2, 16);
	map->entries = lt_alloc(map->capacity, sizeof(*map->entries));
	for (size_t i = 0; i < old_capacity; i++)
		if (old[i].key)
			*probe(map, old[i].hash, old[i].key, old[i].key_size) = old[i];
}

void **lt_map_slot(struct lt_map *map, const void *key, size_t key_size)
{
	if (map->count >= map->capacity / 4 * 3)
		grow(map);
	const uint64_t hash = lt_hash(0, key, key_size);
	struct lt_map_entry *entry = probe(map, hash, key, key_size);
	if (!entry->key) {
		const void *copy = lt_arena_copy(&map->keys, key, key_size);
		*entry = (struct lt_map_entry){ .hash = hash, .key = copy, .key_size = key_size };
		map->count++;
	}
	return &entry->value;
}

void *lt_map_find(const struct lt_map *map, const void *key, size_t key_size)
{
	return map->count ? probe(map, lt_hash(0, key, key_size), key, key_size)->value : NULL;
}

void lt_map_deinit(struct lt_map *map)
{
	free(map->entries);
	lt_arena_deinit(&map->keys);
	*map = (struct lt_map){ 0 };
}
