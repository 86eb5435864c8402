# shellcheck shell=bash
# Sourced by ./run, ./test and .ci/run. Everything here prints to standard error, so that a program's own output stays
# clean.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

mapfile -t build_packages <"$root/cmake/packages.txt"

# install_packages NAME...: installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This system has no apt. Assuming that it has what these Debian packages hold: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | grep -cx installed) -gt 0 ]] ||
      missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0

  if [[ $EUID -ne 0 ]]; then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 2
    fi
    as_root=(sudo)
  fi
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
  # One unreachable source need not matter, so only the installation decides.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
    exit 2
}

# build TARGET: installs what is missing, and builds TARGET in build/.
build() {
  install_packages "${build_packages[@]}"
  (
    cd "$root" &&
      { [[ -f build/build.ninja ]] || cmake --preset release --log-level=WARNING; } &&
      cmake --build --preset release --target "$1"
  ) >&2 || exit 2
}

# install_python_packages FOLDER FILE: brings the environment in FOLDER in line with the requirements in FILE.
install_python_packages() {
  local environment=$root/$1
  if [[ ! -x $environment/bin/pip ]]; then
    install_packages python3 python3-venv
    echo "Making a Python environment in $1" >&2
    python3 -m venv "$environment" >&2 || exit 2
  fi
  "$environment/bin/pip" install --quiet --disable-pip-version-check --requirement "$root/$2" >&2 || exit 2
}
