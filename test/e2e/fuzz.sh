#!/usr/bin/env bash
# usage: fuzz.sh [TARGET...]
# Runs libFuzzer targets one after another, each for FUZZ_SECONDS (600). Needs clang, libclang-rt-dev, and
# `./dev prepare`.
# An input that fails is left in build-fuzz/, and `build-fuzz/fuzz_TARGET FILE` runs it again.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
build=$here/../../build-fuzz
declare -A longest_input=([framings]=16000 [events]=200000 [plan_strings]=8000)
(($#)) || set -- "${!longest_input[@]}"

for target; do
  [[ -v longest_input[$target] ]] || {
    echo "fuzz.sh: the targets are ${!longest_input[*]}" >&2
    exit 2
  }
done

CC=clang CXX=clang++ cmake -S "$here/../.." -B "$build" -G Ninja --log-level WARNING -DSPARKWATCH_FUZZ=ON \
  -DCMAKE_PREFIX_PATH="$here/../../build/unpacked/usr" -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-O1 -gline-tables-only'
cmake --build "$build" --target "${@/#/fuzz_}"

for target; do
  corpus=$build/corpus/$target
  mkdir -p "$corpus"
  python3 "$here/fuzz_seeds.py" "$target" "$corpus"
  # With as many features as the detectors have, the entropic schedule takes three quarters of the time.
  UBSAN_OPTIONS=print_stacktrace=1 "$build/fuzz_$target" "$corpus" -max_total_time="${FUZZ_SECONDS:-600}" \
    -max_len="${longest_input[$target]}" -entropic=0 -timeout=10 -print_final_stats=1 -artifact_prefix="$build/$target-"
done
