#pragma once

#include "base/elf_file.h"
#include "symbolize/query.h"

/** Whether it has the full table, not only the dynamic one. */
bool lt_has_symbol_table(Elf *elf);
/** Gives each query the best symbol that covers it in either file. A file may be closed. */
void lt_find_symbols(struct lt_arena *arena, const struct lt_elf_file *binary,
		     const struct lt_elf_file *debug, const lt_queries *queries);
