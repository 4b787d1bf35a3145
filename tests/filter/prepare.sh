#!/bin/bash
# Each program with and without debug information; the OpenMP one with both runtimes.
set -eu
sources=tests/filter/sources
flags="-O2 -g -pthread -D_GNU_SOURCE -fno-optimize-sibling-calls"
g++ $flags -o "$OUT/glue" $sources/glue.cpp
strip --strip-debug -o "$OUT/glue-bare" "$OUT/glue"
gcc $flags -fopenmp -o "$OUT/openmp-gcc" $sources/openmp.c
clang $flags -fopenmp -o "$OUT/openmp-clang" $sources/openmp.c
