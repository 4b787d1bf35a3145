/* The DWARF sections of an ELF file. Each function takes a NULL file. */
#pragma once

#include "base/cursor.h"
#include "base/elf_file.h"

bool lt_has_dwarf(Elf *elf);
/** Empty if there is none. A compressed section must have been inflated. */
struct lt_cursor lt_section_bytes(Elf *elf, const char *name);
/** The memory that reading the file's DWARF takes for inflating it; 0 if it is not compressed. */
uint64_t lt_inflated_size(Elf *elf);
/** libdw inflates every section that it knows. This leaves it only those that names and lines need.
 */
void lt_hide_unused_sections(const struct lt_elf_file *file);
