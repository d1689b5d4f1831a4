# shellcheck shell=bash
# Shared by the scripts in this folder. Sourcing it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export CMAKE_BUILD_PARALLEL_LEVEL="${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

die() {
  echo "$0: $*" >&2
  exit 2
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  command -v apt-get >/dev/null || die "this script installs packages with apt-get, and needs Debian 12"
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "run this as root first: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Succeeds when the file $1 is missing, or older than a source under the other paths.
outdated() {
  local stamp=$1
  shift
  [[ ! -e $stamp || -n $(find "$@" \( -name node_modules -o -name dist \) -prune -o -newer "$stamp" -print -quit) ]]
}

need_node_modules() {
  command -v npm >/dev/null || need_packages nodejs npm ca-certificates
  outdated node_modules/.package-lock.json package-lock.json || return 0
  # Without this flag npm would also build the package, which build_javascript does when it is needed.
  npm ci --ignore-scripts --no-audit --no-fund
}

need_cpp_packages() {
  need_packages g++ cmake ninja-build ccache pkg-config libboost1.81-dev libboost-json1.81-dev librocksdb-dev \
    libsqlite3-dev libssl-dev libcli11-dev prometheus-cpp-dev libfmt-dev libedit-dev libmimalloc-dev \
    libpq-dev libnats-dev libsodium-dev libxxhash-dev libcurl4-openssl-dev libicu-dev libzip-dev
}

need_cpp_test_packages() {
  need_cpp_packages
  need_packages libgtest-dev postgresql-15 nats-server
}

# Only unpacks it: installing its package would start a Prometheus service.
need_promtool() {
  if command -v promtool >/dev/null || [[ -x build/tools/promtool ]]; then return 0; fi
  mkdir -p build/tools
  (
    cd build/tools
    apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }
    dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x --strip-components=3 ./usr/bin/promtool
    rm prometheus_*.deb
  )
}

# Only unpacks Ceph's S3 gateway and the daemons under it: installing their packages would start services, LVM's among them.
need_ceph() {
  need_packages curl libaio1 libboost-{context,filesystem,iostreams,program-options,thread}1.74.0 libcurl3-gnutls libexpat1 libfmt9 \
    libfuse2 libgoogle-perftools4 libibverbs1 libicu72 libldap-2.5-0 libleveldb1d liblua5.3-0 liboath0 libpmem1 librabbitmq4 \
    librdmacm1 libsnappy1v5
  [[ ! -d build/tools/ceph ]] || return 0
  mkdir -p build/tools
  (
    cd "$(mktemp -d build/tools/unpacking-XXXXXX)"
    local package packages=(ceph-base ceph-common ceph-mon ceph-osd librados2 radosgw)
    apt-get download -qq "${packages[@]}" || { apt-get update -qq && apt-get download -qq "${packages[@]}"; }
    for package in *.deb; do dpkg-deb --extract "$package" .; done
    # It appears whole or not at all. Of two runs at once, the first one's copy stays.
    mv --no-clobber --no-target-directory usr ../ceph
    rm -rf "$PWD"
  )
}

# Builds the JavaScript SDK, then the UI kit, then the web chat that the server embeds.
build_javascript() {
  need_node_modules
  local stamp=node_modules/.bida-built
  if outdated $stamp sdk/js ui web tsconfig.base.json || [[ ! -d sdk/js/dist/ui || ! -d ui/dist || ! -d web/dist ]]; then
    node sdk/js/build-package.js
    npm run build --workspace web
    touch $stamp
  fi
}
