#!/bin/bash
# Builds the simulated driver, and the stencil program for Debian's HIP, in build/tests/gpusim.
# Other areas call this too, so it ignores $OUT and does only what is out of date.
set -eu
mkdir -p build/tests/gpusim
exec flock build/tests/gpusim/lock env MAKEFLAGS= make -s -f tests/gpusim/build.mk "${1:-debian}"
