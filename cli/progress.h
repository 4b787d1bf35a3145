/* One line on standard error that counts long work. It appears only on a terminal. */
#pragma once

#include <stddef.h>

/** "12 of 512 nodes answered". Cheap to call often; quick work shows nothing. Keeps `what`. */
void lt_progress_show(const char *what, size_t done, size_t total);
/** For a loop that waits: shows the last count, if there is one and it is time. */
void lt_progress_repeat(void);
/** Ends the count. Call it before other output. */
void lt_progress_clear(void);
