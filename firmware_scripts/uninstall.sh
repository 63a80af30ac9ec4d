#!/bin/bash
# Remove the program and its service. Residents, log, key, settings and the user that owns them stay.
# shellcheck source=firmware_scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

if [[ -e $UNIT ]]; then
  # Stopping locks the door, and needs the program for that.
  if booted; then systemctl stop doorward.service; fi
  systemctl --quiet disable doorward.service
fi
rm -rf "$UNIT" "$COMMAND" "$PREFIX"
if booted; then systemctl daemon-reload; fi
say "Removed doorward. Its data is still in $STATE, and a new install picks it up."
