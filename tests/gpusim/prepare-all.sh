#!/bin/bash
# Fetches ROCm 6.3 once, and builds the stencil program for it. build/tests/gpusim/stack leads to it.
set -eu
mkdir -p "${DEPS:=build/deps}" build/tests/gpusim
stack=$(cd "$DEPS" && pwd)/rocm-6.3
flock "$stack.lock" tests/gpusim/fetch.sh "$stack"
ln -sfn "$stack" build/tests/gpusim/stack
exec tests/gpusim/prepare.sh fetched
