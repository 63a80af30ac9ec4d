#!/bin/bash
# Install or update doorward from this checkout, on 64-bit Raspberry Pi OS Bookworm or Trixie.
# Safe to run again. Each release gets its own folder, and the door runs on until the new one is tested.
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=firmware_scripts/common.sh
source "$here/common.sh"

PYTHON=/usr/bin/python3

check_system() {
  local codename
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  [[ $codename == bookworm || $codename == trixie ]] ||
    fail "this needs Raspberry Pi OS or Debian, Bookworm or Trixie; found ${codename:-another system}"
  [[ $(getconf LONG_BIT) == 64 ]] || fail "this needs the 64-bit system: LiteRT has no 32-bit build"
}

install_packages() {
  local wanted=(python3-venv python3-numpy python3-pyaudio ca-certificates tzdata systemd) missing=() name
  # Only Raspberry Pi's archive has these.
  if grep -rqsE 'archive\.raspberrypi\.(com|org)' /etc/apt/sources.list /etc/apt/sources.list.d; then
    wanted+=(python3-picamera2 python3-lgpio)
  fi
  for name in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}"
}

make_user() {
  local group
  id doorward &>/dev/null ||
    useradd --system --user-group --home-dir "$STATE" --no-create-home --shell /usr/sbin/nologin doorward
  for group in video audio gpio input; do
    if getent group "$group" >/dev/null; then usermod --append --groups "$group" doorward; fi
  done
  install -d -m 700 -o doorward -g doorward "$STATE"
}

# Sets $release. Its name follows from its content, so an unchanged checkout is not installed twice.
build_release() {
  local wheel digest
  say "Building doorward"
  "$PYTHON" -m venv "$scratch/builder"
  "$scratch/builder/bin/pip" wheel --quiet --no-deps --wheel-dir "$scratch" "$here/.."
  wheel=$(echo "$scratch"/doorward-*.whl)
  digest=$({ cat "$wheel" "$here/doorward.service" "$here/doorward-command.sh" && "$PYTHON" -V; } | sha256sum)
  release=$PREFIX/releases/$(basename "$wheel" | cut -d- -f2)-${digest:0:12}
  [[ ! -e $release/complete ]] || return 0

  say "Installing into $release"
  rm -rf "$release"
  "$here/make_environment.sh" "$wheel" "$release"
  install -m 644 "$here/doorward.service" "$here/doorward-command.sh" "$release"
  sync -f "$release"
  touch "$release/complete"
}

is_active() {
  [[ $(release_of current) == "$release" ]] && cmp -s "$release/doorward.service" "$UNIT" &&
    cmp -s "$release/doorward-command.sh" "$COMMAND" && systemctl --quiet is-enabled doorward.service &&
    { ! booted || systemctl --quiet is-active doorward.service; }
}

drop_old_releases() {
  local folder
  for folder in "$PREFIX"/releases/*; do
    [[ $folder -ef $PREFIX/current || $folder -ef $PREFIX/previous ]] || rm -rf "$folder"
  done
}

check_system
install_packages
make_user
# /tmp is in memory on Trixie, and too small on a 1 GB Pi.
scratch=$(mktemp -d /var/tmp/doorward.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
export TMPDIR=$scratch
build_release
unset TMPDIR
if is_active; then
  say "Already installed. Nothing changed."
else
  switch_to "$release"
  drop_old_releases
  say "Installed."
  "$COMMAND" models follow || say "The door goes on with the models that it had, for the reason above."
  echo "Next: edit $STATE/doorward.toml, then run: sudo systemctl restart doorward; sudo doorward doctor"
fi
