#!/bin/bash
# Go back to the release that ran before the last update. Running this again goes forward.
# Residents and settings stay as they are. Models that came with the update may go back with it.
# A release that can't read the store since a migration is refused, and the current one goes on running.
# shellcheck source=firmware_scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

previous=$(release_of previous)
[[ -n $previous ]] || fail "there is no earlier release in $PREFIX"
return_to "$previous"
say "Now running $(basename "$previous")."
