#!/bin/bash
# `make uninstall`: removes what an installation into an empty folder would hold.
set -euo pipefail
root=${DESTDIR:-}$PREFIX
model=$(mktemp -d)
trap 'rm -rf "$model"' EXIT
DESTDIR='' PREFIX=$model packaging/install.sh

find "$model" -type f -printf '%P\n' | while read -r file; do
	rm -f "$root/$file"
done
for folder in "$root"/share/{doc,modulefiles}/lanetrace; do
	[ ! -d "$folder" ] || find "$folder" -type d -empty -delete
done
