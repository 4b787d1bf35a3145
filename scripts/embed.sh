#!/bin/sh
# embed.sh NAME FILE...: prints C that defines the array NAME of base/embedded.h with the files.
set -eu
name=$1
shift
echo '#include "base/embedded.h"'
echo "const struct lt_embedded_file ${name}[] = {"
for file; do
	echo "{ \"${file##*/}\", (const char *)(const unsigned char[]){"
	od -An -v -tu1 "$file" | sed 's/\([0-9]\)\( \|$\)/\1,/g'
	echo '0 } },'
done
echo '{ 0 } };'
