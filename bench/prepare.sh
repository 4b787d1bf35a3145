#!/bin/bash
# Fetches the peers that Debian lacks, and what the tests fetch: PyTorch and the ROCm stack.
set -euo pipefail
[ -x "$DEPS/py-spy/bin/py-spy" ] || micromamba create -q -y -p "$(realpath -m "$DEPS/py-spy")" --override-channels -c conda-forge py-spy
