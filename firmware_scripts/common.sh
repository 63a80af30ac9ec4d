# shellcheck shell=bash
# Shared by install.sh, rollback.sh and uninstall.sh.
set -euo pipefail
umask 022

PREFIX=/opt/doorward
STATE=/var/lib/doorward
UNIT=/etc/systemd/system/doorward.service
COMMAND=/usr/local/bin/doorward

say() { printf '== %s\n' "$*"; }
fail() {
  printf 'Error: %s\n' "$*" >&2
  exit 1
}

# False in a chroot, or in an image that is being prepared.
booted() { [[ -d /run/systemd/system ]]; }

# release_of current|previous: the folder that the link points to, or nothing.
release_of() { readlink -e "$PREFIX/$1" || true; }

# point current|previous RELEASE: move the link in one step.
point() {
  ln -sfn "$2" "$PREFIX/$1.new"
  mv -T "$PREFIX/$1.new" "$PREFIX/$1"
}

# in_release RELEASE ARGUMENT...: run that release's command on this door.
in_release() {
  (cd "$STATE" && DOORWARD_HOME=$STATE DOORWARD_RELEASE=$1 sh "$1/doorward-command.sh" "${@:2}")
}

# A release may take over only if it reads this door's settings and store, and passes the self-test with
# this door's models.
fits() { in_release "$1" models test; }

# Make RELEASE the current one. Fails if its service doesn't become ready.
activate() {
  install -m 644 "$1/doorward.service" "$UNIT" &&
    install -m 755 "$1/doorward-command.sh" "$COMMAND" &&
    point current "$1" &&
    systemctl --quiet enable doorward.service &&
    sync -f "$PREFIX" &&
    if booted; then systemctl daemon-reload && systemctl restart doorward.service; fi
}

# Stop the door, and copy its store to descriptor 8. The copy has no name, so it can't outlive this script.
keep_store() {
  local copy
  if booted; then systemctl stop doorward.service || return; fi
  copy=$(mktemp -p "$PREFIX") && exec 8<>"$copy" && rm "$copy" && cat "$STATE/store.db" >&8
}

# Undo a migration, with the copy that keep_store made.
put_back_store() {
  local draft
  if booted; then systemctl stop doorward.service || return; fi
  draft=$(mktemp "$STATE/.store.db.XXXXXXXX.draft") && cat /dev/fd/8 >"$draft" &&
    chown -h --reference="$STATE" "$draft" && sync "$draft" &&
    rm -f "$STATE/store.db-journal" && mv -T "$draft" "$STATE/store.db"
}

# Move to RELEASE, or stay with the current one if that fails.
switch_to() {
  local old kept='' move_first=''
  old=$(release_of current)
  if ! fits "$1"; then
    # If it can't run an earlier release's models, the home moves to its own before it starts.
    in_release "$1" models test --or-shipped 2>/dev/null ||
      fail "this release can't run the door in $STATE, for the reason above. The door was left as it was."
    move_first=yes
  fi
  if [[ -n $old && -e $STATE/store.db ]]; then
    if ! keep_store; then
      activate "$old" || true
      fail "can't keep a copy of the store in $PREFIX. Free some space. The door was left as it was."
    fi
    kept=yes
  fi
  if ! { [[ -z $move_first ]] || in_release "$1" models follow; } || ! activate "$1"; then
    # The release may have migrated the store before it failed, to a format that the earlier one can't read.
    [[ -z $kept ]] || fits "$old" >/dev/null 2>&1 || put_back_store || true
    [[ -z $old ]] || activate "$old" || true
    fail "the service did not start${old:+, so the earlier release is back}. See: journalctl -u doorward"
  fi
  [[ -z $old || $old == "$1" ]] || point previous "$old"
}

# Move to RELEASE, which ran before. If it can't run the models that the update brought, those go back too.
return_to() {
  local current
  current=$(release_of current)
  if ! fits "$1" &>/dev/null && in_release "$current" models rollback --with-release &>/dev/null; then
    fits "$1" &>/dev/null || in_release "$current" models follow >/dev/null || true
  fi
  switch_to "$1"
}

[[ $# == 0 ]] || fail "this script takes no arguments"
[[ $EUID == 0 ]] || fail "run this with sudo"
exec 9>/run/doorward-install.lock
flock -n 9 || fail "another doorward installer is running"
