#!/bin/bash
# Fetches the one peer that Debian lacks.
set -euo pipefail
[ -x "$DEPS/py-spy/bin/py-spy" ] ||
	micromamba create -q -y -p "$(realpath -m "$DEPS/py-spy")" -c conda-forge py-spy
