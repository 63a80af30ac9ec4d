#!/bin/bash
# Run the installer for real in a scratch Debian root: install, install again, update, roll back, uninstall.
#
#   sudo tests/campaigns/rehearse_install.sh bookworm /var/tmp/doorward-bookworm
#
# Needs debootstrap, git and 3 GB. Nothing outside that folder changes. systemd is not booted in it.
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
  suite=${1:?give bookworm or trixie} root=${2:?give a folder for the scratch root}
  checkout=$(dirname "$(readlink -f "$0")")/../..
  if [[ ! -e $root/rehearsal ]]; then
    [[ ! -e $root ]] || { echo "Error: $root exists, and is not a rehearsal's root" >&2 && exit 2; }
    debootstrap --variant=minbase --include=ca-certificates "$suite" "$root" >/dev/null
    touch "$root/rehearsal"
  fi
  # The network as the host sees it.
  cp -L /etc/resolv.conf /etc/hosts "$root/etc"
  cp -L /etc/ssl/certs/ca-certificates.crt "$root/host.crt"
  rm -rf "$root/src" && mkdir "$root/src"
  git -C "$checkout" ls-files -z --cached --others --exclude-standard -- \
    pyproject.toml README.md edge training converters firmware_scripts tests/campaigns |
    tar -C "$checkout" --null -T - -c | tar -C "$root/src" -x
  exec unshare --mount --pid --fork --kill-child --root="$root" --mount-proc \
    /usr/bin/env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 HOME=/root \
    PIP_CERT=/host.crt /src/tests/campaigns/rehearse_install.sh --inside
fi

[[ -e /rehearsal ]] || { echo "Error: this is not a scratch root" >&2 && exit 2; }
trap 'echo "FAILED at line $LINENO" >&2' ERR
cd /src/firmware_scripts
python=/opt/doorward/current/bin/python
passed() { echo "PASSED: $*"; }
current() { readlink /opt/doorward/current; }
installed() { find /opt/doorward /usr/local/bin /etc/systemd/system /var/lib/doorward -printf '%p %T@\n' | sort; }
recognised() {
  (doorward check --face /root/face.png --voice /root/reply.wav --json || true) | grep '"identity": "Grace"' >/dev/null
}
./uninstall.sh >/dev/null && rm -rf /var/lib/doorward /root/door.backup

./install.sh
systemctl is-enabled doorward.service
systemd-analyze verify --recursive-errors=no /etc/systemd/system/doorward.service
$python -c 'import numpy, pyaudio, sys; print("Python", sys.version.split()[0], "NumPy", numpy.__version__)'
major='import numpy; print(numpy.__version__[0])'
[[ $($python -c "$major") == $(python3 -c "$major") ]]
passed "installed, with the system's NumPy series"

# The files are in a folder that is closed to the door's user, as a person's home is.
$python - <<'PYTHON'
import wave
import cv2, numpy
from doorward.models.bundle import Bundle
from doorward.tools.staging.cast import hopper

grace = hopper(Bundle.open())
cv2.imwrite("/root/face.png", grace.frame())
for name, samples in (("enrol", numpy.concatenate(grace.voice.enrolment())), ("reply", grace.reply("4719"))):
    with wave.open(f"/root/{name}.wav", "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
PYTHON
doorward enroll Grace --face /root/face.png --voice /root/enrol.wav
recognised
echo "a long passphrase" >/root/passphrase
doorward backup /root/door.backup --passphrase-file /root/passphrase
install -o doorward /root/face.png /root/reply.wav /tmp
doorward run --camera /tmp/face.png --microphone /tmp/reply.wav
doorward lock
[[ -z $(find /var/lib/doorward ! -user doorward) && $(stat -c %a /var/lib/doorward) == 700 ]]
passed "enrolled, checked, backed up and ran as the door's own user"

before=$(installed) first=$(current)
./install.sh
[[ $(installed) == "$before" ]]
passed "a second run changed no file"

# The next release ships other models.
bundle=$(doorward models --json | $python -c 'import json, sys; print(json.load(sys.stdin)["active"])')
$python - <<'PYTHON'
import hashlib, json, pathlib

folder = pathlib.Path("/src/edge/doorward/models/shipped")
manifest = json.loads((folder / "manifest.json").read_text())
(folder / "newer").write_bytes(b"newer")
manifest["files"]["newer"] = hashlib.sha256(b"newer").hexdigest()
(folder / "manifest.json").write_text(json.dumps(manifest))
PYTHON

# A stand-in for a booted systemd, under which only the first release starts.
mkdir -p /run/systemd/system
cat >/usr/local/sbin/systemctl <<STANDIN
#!/bin/sh
[ "\$1" != restart ] || [ "\$(readlink /opt/doorward/current)" = "$first" ]
STANDIN
chmod +x /usr/local/sbin/systemctl
status=0 && ./install.sh || status=$?
rm -r /usr/local/sbin/systemctl /run/systemd/system
[[ $status != 0 && $(current) == "$first" ]]
passed "an update whose service does not start was undone"

./install.sh
[[ $(current) != "$first" && $(doorward models) == *"Before it: $bundle"* ]]
recognised
passed "the resident got through an update, which moved to its models"

./rollback.sh
[[ $(current) == "$first" ]]
recognised
passed "rolled back"

data=$(sha256sum /var/lib/doorward/{store.db,store.key,doorward.toml})
./uninstall.sh
./uninstall.sh
[[ ! -e /opt/doorward && -z $(find /etc/systemd/system /usr/local/bin -name 'doorward*') ]]
sha256sum --check --quiet <<<"$data"
passed "uninstalled, and kept the data"
