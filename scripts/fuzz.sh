#!/bin/bash
# fuzz.sh FUZZER [LIBFUZZER-OPTION]...: runs one fuzzer from its seeds. Findings stay beside it.
set -eu
fuzzer=$1 name=${1##*/fuzz_}
shift
rm -rf "$fuzzer.corpus"
mkdir -p "$fuzzer.corpus"
seeds=tests/fuzz/seeds/$name
if [ -e "$seeds.py" ]; then
	python3 "$seeds.py" "$fuzzer.corpus"
else
	cp "$seeds"/* "$fuzzer.corpus"
fi
if "$fuzzer" -timeout=25 -rss_limit_mb=2048 -max_len=65536 -artifact_prefix="$fuzzer-" "$@" \
	"$fuzzer.corpus" >"$fuzzer.log" 2>&1; then
	echo "ok    $name: $(grep -a '^Done' "$fuzzer.log")"
else
	tail -n 80 "$fuzzer.log"
	exit 1
fi
