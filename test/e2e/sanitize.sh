#!/usr/bin/env bash
# usage: sanitize.sh [address|thread]...
# Runs all the tests under ASan with UBSan, and the daemon's under TSan. Needs the packages that `./dev test` installs.
set -euo pipefail

root=$(dirname "$(readlink -f "$0")")/../..
cd "$root"
(($#)) || set -- address thread

# Reports go to files, since a daemon that a test kills has no exit status to fail with.
reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT
export ASAN_OPTIONS=log_path=$reports/asan UBSAN_OPTIONS=log_path=$reports/ubsan:print_stacktrace=1
export TSAN_OPTIONS=log_path=$reports/tsan
# Without it glibc reloads the time zone for each date in a zip, under a lock that TSan cannot see.
export TZ=UTC

# Peak sizes say nothing under a sanitizer, and two tests of large inputs would run out of time.
chosen='not test_memory_ and not union_of_joins and not search_goes_on'
status=0
for sanitizer; do
  case $sanitizer in
    address)
      flags='-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS'
      tests=(test/integration)
      ;;
    thread)
      flags=-fsanitize=thread
      mapfile -t tests < <(grep -l '"watch"\|Watch(' test/integration/test_*.py)
      ;;
    *)
      echo "usage: sanitize.sh [address|thread]..." >&2
      exit 2
      ;;
  esac
  build=build-$sanitizer
  cmake -B "$build" -G Ninja --log-level WARNING -DSPARKWATCH_TESTS=ON -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_PREFIX_PATH="$PWD/build/unpacked/usr" -DCMAKE_CXX_FLAGS="-g1 $flags"
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target sparkwatch unit_tests
  "$build/unit_tests" || status=1
  SPARKWATCH=$build/sparkwatch /usr/bin/python3 -m pytest -q --numprocesses "$(nproc)" -k "$chosen" "${tests[@]}" || status=1
done

for report in "$reports"/*; do
  [[ -e $report ]] || break
  cat "$report" >&2
  status=1
done
exit "$status"
