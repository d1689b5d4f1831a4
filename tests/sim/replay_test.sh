#!/usr/bin/env bash
# A seed gives the same trace alone as it does among others, in another process.
set -euo pipefail

together=$("$1" --trace 1 40 | head -n -1)
alone=$(for seed in {1..40}; do "$1" --trace "$seed" | head -n -1; done)
[[ $together == *FAULT* && $together == "$alone" ]]
