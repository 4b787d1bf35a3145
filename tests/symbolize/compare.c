/* The comparison with llvm-symbolizer. Each difference that it lets pass is explained here. */
#include <inttypes.h>

#include "base/elf_file.h"
#include "base/text.h"
#include "symbolize/names.h"
#include "tests/symbolize/lookup.h"

static bool is_alias(const char *path, const char *name, const char *other)
{
	const char *count = shell(
		"id=$(readelf -n %s | sed -n 's|.*Build ID: \\(..\\)|\\1/|p'); "
		"nm %s /usr/lib/debug/.build-id/$id.debug 2>/dev/null | sed 's/@.*//' | sort -u | "
		"awk '$3 == \"%s\" { a[$1] } $3 == \"%s\" { b[$1] } END { for (i in a) n += i in b; print n + 0 }'",
		path, path, name, other);
	return *count != '0';
}

static bool same_function(const char *path, const struct lt_location *ours, char *theirs,
			  bool outermost)
{
	if (!ours->function)
		return !strcmp(theirs, "??");
	const struct lt_location named = lt_name_function(test_arena(), theirs);
	if (!strcmp(ours->function, named.function))
		return true;
	/* It takes the outermost name from the symbol table, with a clone's suffix or a version. */
	if (outermost && !strcmp(ours->name, named.name))
		return true;
	/* It does not qualify a function that has no linkage name. */
	if (!lt_is_mangled(theirs) && lt_ends_with(ours->function, text_of("::%s", theirs)))
		return true;
	/* Among several symbols for one address it takes any. */
	theirs[strcspn(theirs, "@")] = '\0';
	return outermost && is_alias(path, ours->function, theirs);
}

/* It leaves "./" in paths, and puts a relative build folder in twice. */
static bool same_place(const struct lt_location *ours, char *theirs)
{
	*strrchr(theirs, ':') = '\0'; /* the column */
	char *line = strrchr(theirs, ':');
	*line++ = '\0';
	if (ours->line != strtoul(line, NULL, 10))
		return false;
	if (!ours->file) /* without DWARF it shows the symbol table's file name */
		return true;
	for (char *dot; (dot = strstr(theirs, "/./"));)
		memmove(dot, dot + 2, strlen(dot + 2) + 1);
	if (*ours->file == '/')
		return !strcmp(theirs, ours->file);
	return lt_ends_with(theirs, ours->file + (lt_starts_with(ours->file, "./") ? 2 : 0));
}

static bool same_frame(const char *path, const struct lt_frame *frame, char *theirs)
{
	/* It gives the padding after a function, and code that has only a label, to the symbol before. */
	if (!frame->locations.count)
		return count_lines(theirs) == 1 && lt_ends_with(theirs, ":0:0");
	if (frame->locations.count != (count_lines(theirs) + 1) / 2)
		return false;
	for (size_t i = 0; i < frame->locations.count; i++) {
		const struct lt_location *ours = &frame->locations.items[i];
		char *function = lt_next_line(&theirs), *place = lt_next_line(&theirs);
		if (!same_function(path, ours, function, i + 1 == frame->locations.count) ||
		    !same_place(ours, place))
			return false;
	}
	return true;
}

size_t compare_with_llvm(const struct lt_trace *trace, const struct lt_module *module)
{
	FILE *addresses = fopen(scratch("addresses"), "w");
	require(addresses);
	LT_EACH(frame, &trace->frames)
		if ((*frame)->module == module)
			fprintf(addresses, "0x%" PRIx64 "\n", lt_frame_lookup_offset(*frame));
	fclose(addresses);
	char *rest = text_of("%s", shell("DEBUGINFOD_URLS= llvm-symbolizer --no-demangle -e %s < %s",
					 module->path, scratch("addresses")));
	size_t with_lines = 0;
	LT_EACH(each, &trace->frames) {
		const struct lt_frame *frame = *each;
		if (frame->module != module)
			continue;
		char *end = strstr(rest, "\n\n");
		require(end);
		*end = '\0';
		if (!same_frame(module->path, frame, text_of("%s", rest)))
			fail_with("%s+0x%" PRIx64 ": we have %s, llvm-symbolizer has\n%s",
				  module->path, lt_frame_lookup_offset(frame), describe(frame), rest);
		with_lines += frame->locations.count && frame->locations.items[0].line;
		rest = end + 2;
	}
	return with_lines;
}

size_t compare_code_with_llvm(const char *path, size_t address_count)
{
	LT_AUTO(lt_elf_file_close) struct lt_elf_file file = { 0 };
	GElf_Shdr code;
	assert_ok(lt_elf_file_open(&file, path));
	require(lt_elf_section(file.elf, ".text", &code));
	struct lt_trace *trace = new_trace();
	struct lt_module *module = add_module(trace, path);
	for (uint64_t at = 0; at < code.sh_size; at += code.sh_size / address_count + 1)
		add_frame(trace, module, code.sh_addr + at);
	symbolize(trace, (struct lt_symbolize_options){ .all_lines = true });
	assert_string_equal(notes_of(trace), "");
	return compare_with_llvm(trace, module);
}
