#!/bin/bash
# man.sh PROGRAM: prints the man page. Its commands and options are the program's own --help.
set -euo pipefail
program=$1
template=$(dirname "$0")/lanetrace.1.in

# Turns one command's help into a subsection.
subsection() {
	"$program" "$1" --help | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' | awk -v name="$1" '
		NR == 1 { sub(/^Usage: /, ""); print ".SS " name "\n\\fB" $0 "\\fR"; next }
		$0 == "Options:" { options = 1; next }
		$0 == "" { gap = 1; next }
		options && match($0, /^ +(\\-., )?\\-\\-[^ ]+( [A-Z]+ )?/) {
			flag = substr($0, 1, RLENGTH); text = substr($0, RLENGTH + 1)
			gsub(/^ +| +$/, "", flag); sub(/^ +/, "", text)
			print ".TP\n\\fB" flag "\\fR\n\\&" text
			next
		}
		gap { print ".PP"; gap = 0 }
		/^ / { print ".nf\n\\&" $0 "\n.fi"; next }
		{ print "\\&" $0 }'
}

sed -e "s/@VERSION@/$("$program" --version)/" -e '/^@COMMANDS@/,$d' "$template"
for command in $("$program" --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p'); do
	subsection "$command"
done
sed '1,/^@COMMANDS@/d' "$template"
