#!/bin/bash
# `make dist`: the sources as lanetrace-VERSION.tar.gz.
set -euo pipefail
out=${OUT:-build}
mkdir -p "$out"

sources() {
	if [ -e .git ]; then
		git ls-files -z
	else
		find . -path ./build -prune -o ! -type d -printf '%P\0' | sort -z
	fi
}

sources | tar --null -T - --owner=0 --group=0 --transform "s|^|lanetrace-$VERSION/|S" \
	-czf "$out/lanetrace-$VERSION.tar.gz"
echo "$out/lanetrace-$VERSION.tar.gz"
