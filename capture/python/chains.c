#include "capture/python/chains.h"

enum {
	MAX_INTERPRETERS = 4096,
	MAX_THREAD_STATES = 1 << 17,
	MAX_CHAIN_STEPS = 1 << 18,
	MAX_LINKS = 1 << 22,	  /* of all threads together */
	THREAD_STATE_BYTES = 512, /* holds the root of the cframes */
};

struct copier {
	const struct lt_cpython_layout *layout;
	const uint16_t *at;
	struct lt_memory *memory;
	struct lt_python_codes *codes;
	struct lt_python_chains *out;
	size_t thread_span, frame_span;
};

/* Brent's test for a cycle in a linked list. */
struct lap {
	uint64_t mark;
	size_t steps;
};

static bool lapped(struct lap *lap, uint64_t address)
{
	if (address == lap->mark)
		return true;
	lap->steps++;
	if (!(lap->steps & (lap->steps - 1)))
		lap->mark = address;
	return false;
}

// By the time a loop is noticed, some of it has been copied again.
static void drop_repeated_links(struct lt_python_chain *chain)
{
	LT_AUTO(lt_map_deinit) struct lt_map seen = { 0 };
	LT_EACH(link, &chain->links) {
		lt_map_slot(&seen, &link->frame, sizeof(link->frame));
		if (seen.count <= (size_t)(link - chain->links.items))
			chain->links.count = seen.count;
	}
}

static const char *copy_links(struct copier *copier, struct lt_python_chain *chain, uint64_t frame)
{
	const struct lt_cpython_layout *layout = copier->layout;
	struct lt_python_chains *out = copier->out;
	const bool one_call_each = !lt_cpython_has(layout, LT_PY_FRAME_OWNER);
	const bool flags_entry = lt_cpython_has(layout, LT_PY_FRAME_IS_ENTRY);
	uint32_t call = 0;
	for (struct lap lap = { 0 }; frame;) {
		if (lapped(&lap, frame)) {
			drop_repeated_links(chain);
			return "its frames form a loop";
		}
		if (lap.steps > MAX_CHAIN_STEPS || out->link_count++ > MAX_LINKS)
			return "it has too many frames";
		lt_python_object object;
		if (!lt_read(copier->memory, frame, object, copier->frame_span))
			return "a frame cannot be read";
		if (lt_cpython_marks_c_call(layout, object)) {
			LT_APPEND(&out->arena, &chain->anchors, frame);
			call++;
		} else {
			struct lt_python_link link = { lt_cpython_place_of(layout, object), frame,
						       call };
			if (!lt_python_codes_identify(copier->codes, &link.place))
				return "a frame has no code object";
			LT_APPEND(&out->arena, &chain->links, link);
			call += one_call_each ||
				(flags_entry && object[copier->at[LT_PY_FRAME_IS_ENTRY]]);
		}
		frame = lt_cpython_word(object, copier->at[LT_PY_FRAME_PREVIOUS]);
	}
	return NULL;
}

// The list ends at a root inside the thread state, whose own link is junk in 3.10.
static void copy_cframes(struct copier *copier, struct lt_python_chain *chain, uint64_t cframe)
{
	struct lap lap = { 0 };
	while (cframe && cframe - chain->state >= THREAD_STATE_BYTES && !lapped(&lap, cframe) &&
	       chain->anchors.count <= chain->links.count) {
		LT_APPEND(&copier->out->arena, &chain->anchors, cframe);
		cframe = lt_read_word(copier->memory, cframe + copier->at[LT_PY_CFRAME_PREVIOUS]);
	}
}

static void copy_chain(struct copier *copier, struct lt_python_chain *chain, const void *state)
{
	const struct lt_cpython_layout *layout = copier->layout;
	const uint16_t *at = copier->at;
	uint64_t cframe = lt_cpython_has(layout, LT_PY_THREAD_CFRAME)
				  ? lt_cpython_word(state, at[LT_PY_THREAD_CFRAME])
				  : 0;
	if (lt_cpython_has(layout, LT_PY_THREAD_FRAME)) {
		chain->damage =
			copy_links(copier, chain, lt_cpython_word(state, at[LT_PY_THREAD_FRAME]));
	} else if (cframe) {
		struct lt_memory *memory = copier->memory;
		chain->damage = copy_links(copier, chain,
					   lt_read_word(memory, cframe + at[LT_PY_CFRAME_FRAME]));
		// The loop publishes its cframe a few instructions before it fills it in.
		if (chain->damage && !chain->links.count) {
			struct lt_python_chain outer = *chain;
			outer.anchors.count = 0;
			cframe = lt_read_word(memory, cframe + at[LT_PY_CFRAME_PREVIOUS]);
			const uint64_t frame =
				lt_read_word(memory, cframe + at[LT_PY_CFRAME_FRAME]);
			outer.damage = copy_links(copier, &outer, frame);
			outer.innermost_unread = true;
			if (!outer.damage && outer.links.count)
				*chain = outer;
		}
	}
	if (!chain->anchors.count)
		copy_cframes(copier, chain, cframe);
}

static const char *copy_threads(struct copier *copier, uint64_t interpreter)
{
	const uint16_t *at = copier->at;
	struct lt_python_chains *out = copier->out;
	LT_AUTO(lt_map_deinit) struct lt_map seen = { 0 };
	uint64_t state = lt_read_word(copier->memory, interpreter + at[LT_PY_INTERPRETER_THREADS]);
	while (state) {
		if (out->chains.count == MAX_THREAD_STATES)
			return "too long";
		void **slot = lt_map_slot(&seen, &state, sizeof(state));
		lt_python_object object;
		if (*slot || !lt_read(copier->memory, state, object, copier->thread_span) ||
		    lt_cpython_word(object, at[LT_PY_THREAD_INTERPRETER]) != interpreter)
			return "damaged";
		*slot = out;
		struct lt_python_chain chain = {
			.state = state,
			.interpreter = interpreter,
			.pthread = lt_cpython_word(object, at[LT_PY_THREAD_PTHREAD]),
		};
		if (lt_cpython_has(copier->layout, LT_PY_THREAD_TID))
			chain.tid = lt_cpython_int(object, at[LT_PY_THREAD_TID]);
		copy_chain(copier, &chain, object);
		LT_APPEND(&out->arena, &out->chains, chain);
		state = lt_cpython_word(object, at[LT_PY_THREAD_NEXT]);
	}
	return NULL;
}

static void copy_gil(struct copier *copier, uint64_t address)
{
	const uint64_t locked = address + copier->at[LT_PY_GIL_LOCKED];
	struct lt_python_gil gil = { .waits_start = locked + LT_CPYTHON_GIL_WAITS_START,
				     .waits_end = locked + LT_CPYTHON_GIL_WAITS_END };
	// The last holder stays on record after it has let go.
	if ((int32_t)lt_read_word(copier->memory, locked) == 1)
		gil.holder = lt_read_word(copier->memory, address + copier->at[LT_PY_GIL_HOLDER]);
	LT_APPEND(&copier->out->arena, &copier->out->gils, gil);
}

void lt_python_chains_copy(const struct lt_python_runtime *runtime, struct lt_python_codes *codes,
			   struct lt_python_chains *ret)
{
	const struct lt_cpython_layout *layout = &runtime->layout;
	struct lt_memory *memory = codes->target->memory;
	struct copier copier = {
		.layout = layout,
		.at = layout->at,
		.memory = memory,
		.codes = codes,
		.out = ret,
		.thread_span = lt_python_span(layout, LT_PY_THREAD_NEXT, LT_PY_THREAD_CFRAME),
		.frame_span = lt_python_span(layout, LT_PY_FRAME_PREVIOUS, LT_PY_FRAME_OWNER),
	};
	if (runtime->gil)
		copy_gil(&copier, runtime->gil);
	if (runtime->gil_holder)
		LT_APPEND(&ret->arena, &ret->gils,
			  (struct lt_python_gil){ lt_read_word(memory, runtime->gil_holder) });

	LT_AUTO(lt_map_deinit) struct lt_map seen = { 0 };
	for (uint64_t interpreter = lt_read_word(memory, runtime->interpreters); interpreter;) {
		void **slot = lt_map_slot(&seen, &interpreter, sizeof(interpreter));
		uint64_t next;
		if (*slot || seen.count > MAX_INTERPRETERS ||
		    !lt_read(memory, interpreter + layout->at[LT_PY_INTERPRETER_NEXT], &next,
			     sizeof(next))) {
			ret->damage = "damaged";
			return;
		}
		*slot = ret;
		const char *damage = copy_threads(&copier, interpreter);
		if (damage)
			ret->damage = damage;
		if (lt_cpython_has(layout, LT_PY_INTERPRETER_GIL))
			copy_gil(&copier,
				 lt_read_word(memory,
					      interpreter + layout->at[LT_PY_INTERPRETER_GIL]));
		interpreter = next;
	}
}
