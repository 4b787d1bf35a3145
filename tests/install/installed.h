/* Using an installed tree as a user would, away from the repository. */
#pragma once

#include "tests/support/reports.h"

/** Runs make as from a terminal, not as a child of the make that runs the tests. */
#define MAKE "env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u CFLAGS -u LDFLAGS -u INSTRUMENT make"

/** For `before_exec`. Does nothing for a user who is ordinary already. */
void become_ordinary_user(void);
/** A crash under the tree's `lanetrace run`, and its `doctor`, both as an ordinary user. */
void check_installation(const char *prefix);
/** The process was the crasher, and its report is complete. */
void check_crash(struct process *crasher);
