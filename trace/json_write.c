#include <inttypes.h>
#include <jansson.h>

#include "base/text.h"
#include "trace/json.h"
#include "trace/json_value.h"

static json_t *write_object(struct lt_arena *pool, const struct lt_schema *schema,
			    const void *object);

static json_t *write_value(struct lt_arena *pool, const struct lt_field *field, const void *value)
{
	char hex[sizeof("0x") + 16];
	switch (field->type) {
	case LT_BOOL:
		return json_boolean(*(const bool *)value);
	case LT_INT32:
		return json_integer(*(const int32_t *)value);
	case LT_UINT32:
		return json_integer(*(const uint32_t *)value);
	case LT_UINT64:
		return json_integer((json_int_t)LT_MIN(*(const uint64_t *)value, INT64_MAX));
	case LT_HEX:
		snprintf(hex, sizeof(hex), "0x%" PRIx64, *(const uint64_t *)value);
		return json_string_nocheck(hex);
	case LT_ENUM:
		return json_string_nocheck(field->names[*(const uint32_t *)value]);
	case LT_OBJECT:
		return write_object(pool, field->schema, value);
	default:
		break;
	}

	const void *target = *(const void *const *)value;
	if (!target)
		return field->type == LT_STRING ? json_string_nocheck("") : json_null();
	switch (field->type) {
	case LT_STRING:
		return json_string_nocheck(lt_valid_utf8(pool, target));
	case LT_MODULE:
		return json_integer(((const struct lt_module *)target)->index);
	case LT_FRAME:
		return json_integer(((const struct lt_frame *)target)->index);
	case LT_STACK:
		return json_integer(((const struct lt_stack *)target)->index);
	default:
		return write_object(pool, field->schema, target);
	}
}

static json_t *write_member(struct lt_arena *pool, const struct lt_field *field, const char *member)
{
	if (!field->vector && !field->length)
		return write_value(pool, field, member);
	const lt_any_vector *vector = (const void *)member;
	const char *items = field->vector ? vector->items : member;
	const size_t count = field->vector ? vector->count : field->length;
	json_t *array = json_array();
	for (size_t i = 0; i < count; i++)
		json_array_append_new(
			array, write_value(pool, field, items + i * lt_field_item_size(field)));
	return array;
}

static bool is_empty(const struct lt_field *field, const char *member)
{
	if (field->vector)
		return !((const lt_any_vector *)(const void *)member)->count;
	if (field->type == LT_OBJECT && !field->length) {
		for (const struct lt_field *inner = field->schema->fields; inner->key; inner++)
			if (!is_empty(inner, member + inner->offset))
				return false;
		return true;
	}
	for (size_t i = lt_field_item_size(field) * LT_MAX(field->length, 1); i--;)
		if (member[i])
			return false;
	return true;
}

static void add_fields(struct lt_arena *pool, const struct lt_schema *schema, const void *object,
		       json_t *json)
{
	for (const struct lt_field *field = schema->fields; field->key; field++) {
		const char *member = (const char *)object + field->offset;
		if (field->always || field->required || !is_empty(field, member))
			json_object_set_new_nocheck(json, field->key,
						    write_member(pool, field, member));
	}
}

static json_t *write_object(struct lt_arena *pool, const struct lt_schema *schema,
			    const void *object)
{
	json_t *json = json_object();
	add_fields(pool, schema, object, json);
	return json;
}

char *lt_trace_to_json(const struct lt_trace *trace, size_t *size_ret)
{
#define TABLE(member, item_schema)                                                    \
	LT_FIELD(struct lt_trace, member, LT_POINTER, .vector = true, .always = true, \
		 .schema = &(item_schema))
	const struct lt_schema tables =
		LT_SCHEMA(struct lt_trace, NULL, TABLE(stacks, lt_stack_schema),
			  TABLE(frames, lt_frame_schema), TABLE(modules, lt_module_schema));
	LT_AUTO(lt_json_pool_end) struct lt_arena pool = { 0 };
	lt_json_pool_use(&pool);
	json_t *root =
		json_pack("{s:s, s:i}", "format", LT_FORMAT_NAME, "version", LT_FORMAT_VERSION);
	add_fields(&pool, &lt_trace_schema, trace, root);
	add_fields(&pool, &tables, trace, root);

	char *text = lt_format("%s\n", json_dumps(root, JSON_COMPACT));
	*size_ret = strlen(text);
	return text;
}
