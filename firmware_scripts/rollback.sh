#!/bin/bash
# Go back to the release that ran before the last update. Running this again goes forward.
# Residents, settings and models stay as they are; for the models there is `doorward models rollback`.
# A release that can't read the store since a migration is refused, and the current one goes on running.
# shellcheck source=firmware_scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

previous=$(release_of previous)
[[ -n $previous ]] || fail "there is no earlier release in $PREFIX"
switch_to "$previous"
say "Now running $(basename "$previous")."
