/* Each supported version, from conda-forge. An argument chooses one. */
#include "tests/python/every_version.h"
#include "tests/python/scripts.h"

static const char *const versions[] = { "3.6",	"3.7",	"3.8",	"3.9",	 "3.10", "3.11",
					"3.12", "3.13", "3.14", "3.13t", "3.14t" };

static void places_frames_without_symbols(void **state)
{
	const struct interpreter whole = interpreter;
	interpreter.program = text_of("%s-stripped", whole.program);
	places_frames_among_native_ones(state);
	interpreter = whole;
}

int main(int argc, char **argv)
{
	const struct CMUnitTest stripped[] = { TEST(places_frames_without_symbols) };
	int failed = 0;
	for (size_t i = 0; i < LT_COUNT(versions); i++) {
		if (argc > 1 && strcmp(argv[1], versions[i]) != 0)
			continue;
		LT_AUTO_FREE char *program =
			strdup(dependency(text_of("python-%s/bin/python", versions[i])));
		interpreter = (struct interpreter){ program, versions[i] };
		failed += test_interpreter(versions[i]);
		interpreter.program = program;
		failed += cmocka_run_group_tests(stripped, NULL, NULL);
	}
	return failed != 0;
}
