#pragma once

#include "base/error.h"

/** liblanetrace.so beside this program, or in the lib folder of its tree. The caller frees *ret. */
struct lt_error *lt_library_path(char **ret);
