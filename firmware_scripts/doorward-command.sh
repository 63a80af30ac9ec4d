#!/bin/sh
# Installed as /usr/local/bin/doorward: runs the command as the door's own user, on the door's own home.
set -eu

[ "$(id -u)" = 0 ] || exec sudo "$0" "$@"

case "${1:-}" in
  # These have to meet the permissions that the service meets.
  doctor | run | lock) reach= ;;
  # The rest read photos and write backups in folders that are closed to the door's user.
  *) reach="--securebits +no_setuid_fixup --inh-caps +dac_override --ambient-caps +dac_override" ;;
esac

export HOME=/var/lib/doorward LG_WD=/var/lib/doorward DOORWARD_HOME="${DOORWARD_HOME:-/var/lib/doorward}"
# The service can write to HOME, so no code may be loaded from there.
export PYTHONNOUSERSITE=1
# shellcheck disable=SC2086  # $reach is a list of options
exec setpriv --reuid doorward --regid doorward --init-groups $reach \
  "${DOORWARD_RELEASE:-/opt/doorward/current}/bin/doorward" "$@"
