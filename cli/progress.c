#include "cli/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	INTERVAL_MS = 250
};

static uint64_t next_ns;
static bool shown;

void lt_progress_show(const char *what, size_t done, size_t total)
{
	if (lt_ms_until(next_ns))
		return;
	if (next_ns && isatty(STDERR_FILENO)) {
		fprintf(stderr, "\r\033[Klanetrace: %zu of %zu %s", done, total, what);
		shown = true;
	}
	next_ns = lt_deadline_in_ms(INTERVAL_MS);
}

void lt_progress_clear(void)
{
	if (shown)
		fputs("\r\033[K", stderr);
	shown = false;
}
