#pragma once

#include "base/text.h"

/** Whether the executable is one that launchers run only so that it starts the real rank. */
static inline bool lt_is_wrapper_program(const char *path)
{
	static const char *const names[] = {
		"sh",	  "bash", "dash",    "zsh",	"ksh",		"csh",
		"tcsh",	  "time", "timeout", "strace",	"perf",		"gdb",
		"rocgdb", "uv",	  "starter", "busybox", "starter-suid",
	};
	for (size_t i = 0; path && i < LT_COUNT(names); i++)
		if (!strcmp(lt_base_name(path), names[i]))
			return true;
	return false;
}
