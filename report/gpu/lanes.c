/* Eight GPUs hold five million lanes, so each is written as it is found. */
#include "report/gpu/lanes.h"

#include <inttypes.h>
#include <jansson.h>

#include "base/text.h"
#include "report/print.h"

enum {
	ID_COLUMNS = 8,
	TARGET_ID_COLUMNS = 46
};

struct listed_wave {
	struct lt_wave_walk walk;
	const char *frame; /* "smooth at stencil.hip:44" */
	bool frame_matches;
	size_t order;
};

struct lister {
	FILE *out;
	const struct lt_lane_query *query;
	uint64_t listed;
};

static int compare_waves(const void *left, const void *right)
{
	const struct listed_wave *a = left, *b = right;
	return LT_COMPARE(a->walk.wave.id, b->walk.wave.id) ?: LT_COMPARE(a->order, b->order);
}

static const struct lt_row *innermost_row(const struct lt_wave_group *group)
{
	return group->stack && group->stack->rows.count ? group->stack->rows.items : NULL;
}

static const char *frame_text(struct lt_arena *arena, const struct lt_wave_group *group)
{
	const struct lt_row *row = innermost_row(group);
	if (!row)
		return group->exec_kind == LT_EXEC_RUNNING ? "(running)" : "??";
	const char *place = lt_row_place(arena, row, false);
	return lt_arena_format(arena, "%s%s%s%s%s", lt_row_name(arena, row, false),
			       *place ? " at " : "", place, group->stop ? ": " : "",
			       group->stop ? lt_stop_name(group->stop) : "");
}

static bool matches(const regex_t *pattern, const char *text)
{
	return !pattern || !regexec(pattern, text, 0, NULL, 0);
}

static uint64_t lanes_named(const struct lt_lane_query *query, uint32_t wave)
{
	uint64_t mask = query->ids.count ? 0 : UINT64_MAX;
	LT_EACH(range, &query->ids)
		if (wave >= range->first_wave && wave <= range->last_wave)
			mask |= UINT64_MAX << range->first_lane &
				UINT64_MAX >> (63 - LT_MIN(range->last_lane, 63));
	return mask;
}

static json_t *coordinates_json(bool known, const uint32_t values[static 3])
{
	return known ? json_pack("[III]", (json_int_t)values[0], (json_int_t)values[1],
				 (json_int_t)values[2])
		     : NULL;
}

static void write_json(struct lister *lister, const struct listed_wave *listed, uint32_t lane,
		       enum lt_lane_state state, const char *target_id)
{
	LT_AUTO(lt_arena_deinit) struct lt_arena arena = { 0 };
	const struct lt_wave *wave = &listed->walk.wave;
	const struct lt_row *row = innermost_row(listed->walk.group);
	const struct lt_location *location = row ? row->location : NULL;
	const struct lt_module *module = row ? row->frame->module : NULL;
	char pc[sizeof("0x") + 16];
	snprintf(pc, sizeof(pc), "0x%" PRIx64,
		 (row ? row->frame->offset : 0) + (module ? module->load_bias : 0));
	uint32_t item[3];
	const bool has_item = lt_lane_work_item(&listed->walk, lane, item);
	json_t *json = json_pack(
		"{s:o*, s:i, s:s, s:s, s:o*, s:o*, s:s*, s:s*, s:s*, s:o*, s:s*, s:o*}", "wave",
		wave->id ? json_integer(wave->id) : NULL, "lane", (int)lane, "state",
		lt_lane_state_name(state), "target_id", lt_valid_utf8(&arena, target_id),
		"workgroup",
		coordinates_json(wave->position.has_workgroup, wave->position.workgroup),
		"work_item", coordinates_json(has_item, item), "pc",
		row && row->frame->offset ? pc : NULL, "function",
		location && location->function ? lt_valid_utf8(&arena, location->function) : NULL,
		"file", location && location->file ? lt_valid_utf8(&arena, location->file) : NULL,
		"line", location && location->line ? json_integer(location->line) : NULL, "stop",
		lt_stop_name(listed->walk.group->stop), "candidate",
		wave->candidates >> lane & 1 ? json_true() : NULL);
	LT_AUTO_FREE char *text = json_dumps(json, JSON_COMPACT);
	if (!text)
		lt_out_of_memory();
	fprintf(lister->out, "%s\n%s", lister->listed ? "," : "", text);
	json_decref(json);
}

static void write_text(struct lister *lister, const struct listed_wave *listed, uint32_t lane,
		       enum lt_lane_state state, const char *target_id)
{
	const struct lt_wave *wave = &listed->walk.wave;
	if (!lister->listed)
		fprintf(lister->out, "  %-*s State %-*s Frame\n", ID_COLUMNS, "Id",
			TARGET_ID_COLUMNS, "Target Id");
	char id[32];
	if (wave->id)
		snprintf(id, sizeof(id), "%" PRIu32 ".%" PRIu32, wave->id, lane);
	else
		snprintf(id, sizeof(id), "?.%" PRIu32, lane);
	fprintf(lister->out, "%c %-*s %c     ", wave->candidates >> lane & 1 ? '!' : ' ',
		ID_COLUMNS, id, "AIUR?"[state]);
	lt_print_text(lister->out, target_id);
	fprintf(lister->out, "%*s ", LT_MAX(TARGET_ID_COLUMNS - (int)strlen(target_id), 0), "");
	lt_print_text(lister->out, state == LT_LANE_UNUSED ? "(unused)" : listed->frame);
	fputc('\n', lister->out);
}

static void write_wave(struct lister *lister, const struct listed_wave *listed)
{
	const struct lt_lane_query *query = lister->query;
	const struct lt_lanes lanes = lt_wave_lanes(&listed->walk);
	for (uint64_t left = lanes_named(query, listed->walk.wave.id); left; left &= left - 1) {
		const uint32_t lane = (uint32_t)__builtin_ctzll(left);
		enum lt_lane_state state = 0;
		while (state < LT_LANE_STATES && !(lanes.in[state] >> lane & 1))
			state++;
		if (state == LT_LANE_STATES || !query->states[state] ||
		    (query->condition &&
		     !lt_lane_condition_holds(query->condition, &listed->walk, lane)))
			continue;
		const struct lt_gpu_text id = lt_lane_id(&listed->walk, lane);
		if (!(listed->frame_matches && state != LT_LANE_UNUSED) &&
		    !matches(query->pattern, id.text))
			continue;
		(query->json ? write_json : write_text)(lister, listed, lane, state, id.text);
		lister->listed++;
	}
}

void lt_write_lanes(FILE *out, const struct lt_gpu *gpu, const struct lt_lane_query *query)
{
	LT_AUTO(lt_arena_deinit) struct lt_arena arena = { 0 };
	LT_AUTO(lt_vector_deinit) LT_VECTOR(struct listed_wave) waves = { 0 };
	LT_EACH(dispatch, &gpu->dispatches) {
		LT_EACH(group, &dispatch->groups) {
			const char *frame = frame_text(&arena, group);
			const bool frame_matches = matches(query->pattern, frame);
			LT_EACH_WAVE(walk, dispatch, group)
				if (lanes_named(query, walk.wave.id))
					LT_APPEND(NULL, &waves,
						  (struct listed_wave){ walk, frame, frame_matches,
									waves.count });
		}
	}
	LT_SORT(&waves, compare_waves);

	struct lister lister = { out, query };
	if (query->json)
		fputs("{\"lanes\":[", out);
	LT_EACH(wave, &waves)
		if (!ferror(out))
			write_wave(&lister, wave);
	if (query->json)
		fputs("\n]}\n", out);
	else if (!lister.listed)
		fputs("No lanes match.\n", out);
}
