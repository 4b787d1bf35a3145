#!/bin/sh
# Crashes examples/halo.cpp under the library and prints the report that it leaves.
set -eu
reports=build/demo
rm -rf $reports
echo "\$ LD_PRELOAD=build/liblanetrace.so build/examples/halo"
LANETRACE_DIR=$reports LD_PRELOAD=$PWD/build/liblanetrace.so build/examples/halo 2>&1 || echo "(exit status $?)"
echo
echo "\$ cat" $reports/*.txt
cat $reports/*.txt
