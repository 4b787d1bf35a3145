#!/bin/bash
# Other builds of the same programs.
set -e
flags="-g -w -pthread -D_GNU_SOURCE"
${CC:-cc} $flags -O0 -o "$OUT/crasher-unoptimised" tests/report/programs/crasher.c -lm
${CC:-cc} $flags -O1 -static -o "$OUT/hanger-static" tests/report/programs/hanger.c
