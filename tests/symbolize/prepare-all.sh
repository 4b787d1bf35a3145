#!/bin/bash
set -euo pipefail
gfortran -g -J "$OUT" -o "$OUT/fortran" tests/symbolize/sources/waves.f90
