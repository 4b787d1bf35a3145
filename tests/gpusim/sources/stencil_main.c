// stencil clean | overrun | use-after-free | trap | stuck|stuck-module [GRID GROUP [STRIDE]]
//       | backlog [two-streams]
#include "stencil.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The program's own kernels, as a bundle on the heap, where a just-in-time compiler would put them.
static const void *read_bundle(const char *program)
{
	enum {
		MOST_BYTES = 1 << 20
	};
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s.bundle", program);
	FILE *file = fopen(path, "rb");
	void *image = malloc(MOST_BYTES);
	if (!file || !image || !fread(image, 1, MOST_BYTES, file)) {
		perror(path);
		exit(1);
	}
	fclose(file);
	return image;
}

static int stuck(int argc, char **argv, bool from_module)
{
	unsigned grid[3] = { 256, 1, 1 }, group[3] = { 128, 1, 1 }, stride = 1;
	if (argc > 3) {
		sscanf(argv[2], "%u,%u,%u", &grid[0], &grid[1], &grid[2]);
		sscanf(argv[3], "%u,%u,%u", &group[0], &group[1], &group[2]);
	}
	if (argc > 4)
		sscanf(argv[4], "%u", &stride);
	for (int axis = 0; axis < 3; axis++)
		from_module |= grid[axis] % group[axis] != 0;
	return stencil_stuck(grid, group, stride, from_module ? read_bundle(argv[0]) : NULL);
}

int main(int argc, char **argv)
{
	const char *scenario = argc > 1 ? argv[1] : "";
	if (!strcmp(scenario, "clean"))
		return stencil_clean();
	if (!strcmp(scenario, "overrun"))
		return stencil_overrun();
	if (!strcmp(scenario, "use-after-free"))
		return stencil_use_after_free();
	if (!strcmp(scenario, "trap"))
		return stencil_trap();
	if (!strcmp(scenario, "stuck") || !strcmp(scenario, "stuck-module"))
		return stuck(argc, argv, !strcmp(scenario, "stuck-module"));
	if (!strcmp(scenario, "backlog"))
		return stencil_backlog(argc > 2);
	fprintf(stderr, "stencil: unknown scenario \"%s\"\n", scenario);
	return 2;
}
