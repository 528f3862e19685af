# shellcheck shell=bash
# What the scripts share: where things go, and how packages are installed.

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

say() { printf '%s\n' "==> $*" >&2; }
die() { printf '%s\n' "error: $*" >&2; exit 1; }

# Runs a command with its output in a log, which is shown only if it fails.
logged() {
  local log=$1
  shift
  mkdir -p "$(dirname "$log")"
  "$@" >"$log" 2>&1 || { tail -n 40 "$log" >&2; die "$1 failed; the whole log is $log"; }
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  local missing=() package as_root=()
  command -v dpkg-query >/dev/null || die "this script installs Debian packages, and needs: $*"
  for package; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "install these packages as root, then run this again: ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  logged "$build/logs/apt-update.log" "${as_root[@]}" apt-get update
  logged "$build/logs/apt-install.log" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

# Makes build/conda/NAME from conda-forge: need_conda NAME [OPTION | PACKAGE]...
need_conda() {
  local prefix=$build/conda/$1 conda
  shift
  [ -e "$prefix/.complete" ] && return
  conda=$(type -P micromamba mamba conda | head -n 1) || true
  [ -n "$conda" ] || die "micromamba, mamba or conda is needed to install $* from conda-forge"
  say "installing $* from conda-forge into $prefix"
  rm -rf "$prefix"
  logged "$build/logs/conda.log" "$conda" create -y -p "$prefix" --override-channels -c conda-forge "$@"
  touch "$prefix/.complete"
}

build_loader() {
  command -v cargo >/dev/null || die "Rust 1.89 or later is needed: see https://rustup.rs"
  say "building gpu-loader"
  cargo build --release --locked --manifest-path "$root/Cargo.toml"
}

# The first NVIDIA GPU's architecture, such as sm_90; fails if there is none.
nvidia_architecture() {
  local capability
  capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader --id=0 2>/dev/null) || return
  echo "sm_${capability/./}"
}

# The first AMD GPU's architecture, such as gfx1100; fails if there is none.
amd_architecture() {
  local version
  [ -e /dev/kfd ] || return
  version=$(grep -hs '^gfx_target_version [1-9]' /sys/devices/virtual/kfd/kfd/topology/nodes/*/properties |
    sed -n '1s/.* //p') || true
  [ -n "$version" ] && printf 'gfx%d%x%x\n' $((version / 10000)) $((version / 100 % 100)) $((version % 100))
}
