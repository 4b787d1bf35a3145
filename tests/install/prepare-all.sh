#!/bin/bash
set -euo pipefail
packaging/portable-libraries.sh >/dev/null
