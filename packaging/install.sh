#!/bin/bash
# `make install`. Nothing installed holds the prefix, so the tree can be moved.
set -euo pipefail
shopt -s nullglob
umask 022
root=${DESTDIR:-}$PREFIX
doc=$root/share/doc/lanetrace

install -D -m 755 "$BUILD/lanetrace" "$root/bin/lanetrace"
install -D -m 755 "$BUILD/liblanetrace.so" "$root/lib/liblanetrace.so"
install -D -m 644 packaging/completion.bash "$root/share/bash-completion/completions/lanetrace"
install -D -m 644 packaging/modulefile "$root/share/modulefiles/lanetrace/$VERSION"
packaging/man.sh "$BUILD/lanetrace" | install -D -m 644 /dev/stdin "$root/share/man/man1/lanetrace.1"
find LICENSE ./*.md docs -type f -exec install -D -m 644 {} "$doc/{}" \;
