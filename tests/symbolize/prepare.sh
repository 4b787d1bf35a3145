#!/bin/bash
# Builds the scene with each compiler and setting that the tests compare.
set -euo pipefail
sources=tests/symbolize/sources

# scene NAME C_COMPILER CXX_COMPILER FLAGS...
scene() {
	local program=$OUT/$1 c=$2 cxx=$3
	shift 3
	"$c" -g "$@" -w -c -o "$program-part.o" $sources/part.c
	"$cxx" -g "$@" -w -c -o "$program-scene.o" $sources/scene.cpp
	"$cxx" -g "$@" -w -Wl,--build-id,--gc-sections -o "$program" "$program"-{part,scene}.o
}

scene gcc-O0 gcc g++ -O0
scene gcc-O2 gcc g++ -O2
scene gcc-lto gcc g++ -O2 -flto
scene clang-O0 clang clang++ -O0
scene clang-O2 clang clang++ -O2
scene clang-lto clang clang++ -O2 -flto -fuse-ld=lld
scene mixed gcc clang++ -O2
scene dwarf4-fixed gcc g++ -O2 -gdwarf-4 -fno-pie -no-pie
scene gcc-split gcc g++ -O2 -gsplit-dwarf
scene clang-split clang clang++ -O2 -gsplit-dwarf
scene discarded gcc g++ -O2 -ffunction-sections -DWITH_UNUSED
g++ -Wl,--build-id=none -o "$OUT/no-id" "$OUT"/gcc-O2-{part,scene}.o
gcc -shared -nostdlib -Wl,--build-id -o "$OUT/neighbours.so" $sources/neighbours.s
