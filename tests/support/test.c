#include "tests/support/test.h"

#include <fcntl.h>
#include <ftw.h>
#include <regex.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/vector.h"

struct cleanup {
	void (*function)(void *);
	void *argument;
};

static struct lt_arena arena;
static LT_VECTOR(struct cleanup) cleanups;
static const char *scratch_folder;

struct lt_arena *test_arena(void)
{
	return &arena;
}

char *text_of(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = lt_arena_vformat(&arena, format, arguments);
	va_end(arguments);
	return text;
}

void at_test_end(void (*function)(void *), void *argument)
{
	LT_APPEND(NULL, &cleanups, (struct cleanup){ function, argument });
}

int test_begin(void **state)
{
	(void)state;
	/* Open to all, because some tests run their job as another user. */
	scratch_folder = mkdtemp(text_of("/tmp/lt-test-XXXXXX"));
	return scratch_folder ? chmod(scratch_folder, 0777) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	remove(path);
	return 0;
}

int test_end(void **state)
{
	(void)state;
	while (cleanups.count) {
		const struct cleanup cleanup = cleanups.items[--cleanups.count];
		cleanup.function(cleanup.argument);
	}
	lt_vector_deinit(&cleanups);
	if (getenv("KEEP_SCRATCH"))
		fprintf(stderr, "kept %s\n", scratch_folder);
	else
		nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	lt_arena_deinit(&arena);
	return 0;
}

static const char *under(const char *folder, const char *path)
{
	LT_AUTO_FREE char *absolute = realpath(folder, NULL);
	if (!absolute)
		fail_with("%s is missing: run the tests through make, from the repository", folder);
	return text_of("%s/%s", absolute, path);
}

const char *built(const char *path)
{
	/* The programs under test are never sanitized, so one copy serves both trees. */
	const char *tree = LT_BUILD;
	return under(strncmp(path, "tests/", 6) ? tree : "build", path);
}

const char *dependency(const char *path)
{
	const char *folder = getenv("DEPS");
	return under(folder ? folder : "build/deps", path);
}

const char *scratch(const char *name)
{
	return *name ? text_of("%s/%s", scratch_folder, name) : scratch_folder;
}

const char *write_scratch(const char *name, const char *text)
{
	const char *path = scratch(name);
	assert_ok(lt_replace_file(path, text, strlen(text)));
	chmod(path, 0644);
	return path;
}

char *read_whole(const char *path)
{
	LT_AUTO_FREE char *bytes = NULL;
	size_t size = 0;
	assert_ok(lt_read_file_at(AT_FDCWD, path, 1 << 30, &bytes, &size));
	return lt_arena_copy(&arena, bytes, size);
}

size_t count_matches(const char *text, const char *part)
{
	size_t count = 0;
	for (; (text = strstr(text, part)); text += strlen(part))
		count++;
	return count;
}

size_t count_lines(const char *text)
{
	return count_matches(text, "\n");
}

const char *first_lines(const char *text, size_t n)
{
	const char *end = text;
	for (; *end && n; end++)
		n -= *end == '\n';
	return lt_arena_copy(&arena, text, (size_t)(end - text));
}

uint64_t next_random(uint64_t *state)
{
	*state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (*state ^ *state >> 29) >> 16 | *state << 48;
}

void fail_at(const char *file, int line, const char *message)
{
	/* cmocka's own printing cuts a message at 1 KiB. */
	fprintf(stderr, "%s:%d: %.20000s\n", file, line, message);
	_fail(file, line);
	abort();
}

void check_text(const char *text, const char *part, bool wanted, const char *file, int line)
{
	if (!text || (strstr(text, part) != NULL) != wanted)
		fail_at(file, line,
			text_of("%s \"%s\" in:\n%s", wanted ? "expected" : "did not expect", part,
				text ? text : "(null)"));
}

void check_pattern(const char *text, const char *pattern, const char *file, int line)
{
	regex_t compiled;
	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB))
		fail_at(file, line, text_of("bad pattern /%s/", pattern));
	const bool found = text && !regexec(&compiled, text, 0, NULL, 0);
	regfree(&compiled);
	if (!found)
		fail_at(file, line,
			text_of("expected /%s/ in:\n%s", pattern, text ? text : "(null)"));
}

void check_error(struct lt_error *error, const char *part, const char *file, int line)
{
	const char *message = error ? text_of("%s", error->message) : NULL;
	lt_error_destroy(error);
	if (part)
		check_text(message ? message : "(it succeeded)", part, true, file, line);
	else if (message)
		fail_at(file, line, message);
}
