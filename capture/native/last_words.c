/* What glibc and the C++ runtime left in memory on their way to abort. */
#include "capture/native/last_words.h"

#include <signal.h>

#include "base/text.h"
#include "capture/image.h"

enum {
	MAX_TEXT_BYTES = 2048,
	MAX_RUNTIME_FRAMES = 24,
	MAX_SCANNED_BYTES = 16 << 10,
	/* Itanium C++ ABI: __cxa_exception ends with the unwinder's header. */
	TYPE_BEFORE_HEADER_BYTES = 80,
	TYPE_NAME_OFFSET = 8,
	UNWIND_HEADER_BYTES = 32,
	/* A dependent exception, from rethrow_exception, has the first one's object there instead. */
	DEPENDENT_MARK = 1,
};

#define GNU_CXX_CLASS UINT64_C(0x474e5543432b2b00)   /* "GNUCC++" */
#define CLANG_CXX_CLASS UINT64_C(0x434c4e47432b2b00) /* "CLNGC++" */

static const char *abort_message(struct lt_target *target)
{
	const struct lt_image *libc = lt_target_image_named(target, "libc[.-]*so*");
	const uint64_t variable = libc ? lt_image_export(target, libc, "__abort_msg", NULL) : 0;
	const uint64_t record = variable ? lt_read_word(target->direct_memory, variable) : 0;
	char *text = record ? lt_read_string(target->direct_memory, &target->trace->arena,
					     record + sizeof(uint32_t), MAX_TEXT_BYTES)
			    : NULL;
	if (text && lt_ends_with(text, "\n"))
		text[strlen(text) - 1] = '\0';
	return text && *text ? text : NULL;
}

static const char *type_of_exception(struct lt_target *target, uint64_t header)
{
	const struct lt_mapping *mapping = lt_target_mapping(target, header);
	if (header % 16 || !mapping || !mapping->writable || mapping->shared)
		return NULL;
	const uint64_t class = lt_read_word(target->memory, header);
	const uint64_t family = class & ~(uint64_t)DEPENDENT_MARK;
	if (family != GNU_CXX_CLASS && family != CLANG_CXX_CLASS)
		return NULL;
	uint64_t type = lt_read_word(target->memory, header - TYPE_BEFORE_HEADER_BYTES);
	if (class == (GNU_CXX_CLASS | DEPENDENT_MARK))
		type = lt_read_word(target->memory, type - UNWIND_HEADER_BYTES - TYPE_BEFORE_HEADER_BYTES);
	else if (class & DEPENDENT_MARK)
		return NULL;
	const uint64_t name = lt_read_word(target->memory, type + TYPE_NAME_OFFSET);
	const char *text = lt_target_image(target, name)
				   ? lt_read_string(target->memory, &target->trace->arena, name, MAX_TEXT_BYTES)
				   : NULL;
	/* A star marks a type that is local to one file. */
	return text ? text + (*text == '*') : NULL;
}

static bool is_in_cxx_runtime(const struct lt_frame *frame)
{
	const char *name = frame->module ? lt_base_name(frame->module->path) : "";
	return lt_starts_with(name, "libstdc++") || lt_starts_with(name, "libc++abi");
}

/* The runtime's frames between the throw and the abort hold a pointer to the exception. */
static const char *exception_type(struct lt_target *target, const lt_walked_frames *frames)
{
	size_t last = 0;
	for (size_t i = 0; i + 1 < LT_MIN(frames->count, MAX_RUNTIME_FRAMES); i++) {
		if (is_in_cxx_runtime(frames->items[i].frame))
			last = i;
		else if (last)
			break;
	}
	if (!last)
		return NULL;
	const uint64_t end = frames->items[last + 1].sp;
	const uint64_t start = LT_MAX(frames->items[0].sp, end - MAX_SCANNED_BYTES);
	const char *type = NULL;
	for (uint64_t slot = end - sizeof(slot); !type && slot >= start && slot < end; slot -= sizeof(slot))
		type = type_of_exception(target, lt_read_word(target->memory, slot));
	return type;
}

void lt_last_words_read(struct lt_target *target, const struct lt_target_thread *thread)
{
	struct lt_event *event = &target->trace->event;
	if (event->sender_pid && event->sender_pid != target->trace->process.pid &&
	    event->signal_code != SI_TKILL)
		return;
	event->message = abort_message(target);
	if (!event->message)
		event->exception_type = exception_type(target, &thread->frames);
}
