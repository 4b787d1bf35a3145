/* From the name in a symbol table, in DWARF or in a debugger's text to the two that are shown. */
#pragma once

#include "trace/trace.h"

/** C++, Rust or Fortran. Gives the name itself if it is not mangled. */
const char *lt_demangle(struct lt_arena *arena, const char *name);
/** The same for the name in a std::type_info. */
const char *lt_demangle_type(struct lt_arena *arena, const char *name);
/** Without return type, parameters, template arguments and suffixes. Takes a demangled name. */
const char *lt_short_name(struct lt_arena *arena, const char *function);
/** A location with `function` and `name` set, from a name that may be mangled. */
struct lt_location lt_name_function(struct lt_arena *arena, const char *name);
/** By the C++ or the Rust scheme. */
bool lt_is_mangled(const char *name);
