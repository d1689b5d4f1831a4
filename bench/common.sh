# shellcheck shell=bash
# Shared by the benchmarks: one server at a time on core 0, its generator on core 1, and data beside the build, since
# a temporary folder may be held in memory.
#
# BIDA_BIN names the server to measure, in place of building one. BIDA_BENCH_BIN names another binary as the generator.
# shellcheck source=../scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

seconds=${BENCH_SECONDS:-10}
bida=${BIDA_BIN:-build/bida}
generator=${BIDA_BENCH_BIN:-$bida}
server_cores=0
generator_core=1
server_flags=(--rate-limit 0)
server=

# With the signal $1.
stop_server() {
  [[ -n $server ]] || return 0
  kill "-$1" "$server"
  wait "$server" 2>/dev/null || true
  server=
}

build_target() {
  need_cpp_test_packages
  cmake --preset release -DBIDA_TESTS=ON --log-level=WARNING >&2
  cmake --build build --target "$1" >&2
}

# Makes the scratch folder, in the folder $1 or else beside the build.
# shellcheck disable=SC2120 # Most callers pass none.
prepare() {
  (($(nproc) >= 2)) || die "needs two cores"
  need_packages jq
  [[ -n ${BIDA_BIN:-} ]] || build_target bida
  mkdir -p build
  scratch=$(mktemp -d "${1:-$PWD/build}/bench-XXXXXX")
  trap 'stop_server KILL; rm -rf "$scratch"' EXIT
}

# Waits until the server's output holds the text $1. That is in the file $2, if one is given.
await_line() {
  local log=${2:-$scratch/out}
  until grep -q "$1" "$log"; do
    kill -0 "$server" || die "the server did not start: $(cat "$log")"
    sleep 0.01
  done
}

# Starts Bida on what the last one left, or with `fresh` on nothing.
start_bida() {
  stop_server TERM
  [[ ${1:-} != fresh ]] || rm -rf "$scratch/bida"
  : >"$scratch/out"
  taskset -c "$server_cores" "$bida" serve --data "$scratch/bida" --listen 127.0.0.1:0 "${server_flags[@]}" \
    >"$scratch/out" 2>&1 &
  server=$!
  await_line "listening on"
  url=ws://$(sed -n 's|^Bida is listening on http://||p' "$scratch/out")
}

bench_bida() {
  taskset -c "$generator_core" "$generator" bench "$@" --url "$url" --data "$scratch/bida" --server-pid "$server" \
    --duration "${seconds}s" --json
}

# The median of the figure $2 over the runs in the file $1.
median() {
  jq -s "map(.$2) | sort | .[length / 2 | floor]" "$scratch/$1"
}
