#!/usr/bin/env bash
# Sets up two more Pythons in a folder, for tests/converters/test_runtimes.py:
#   FOLDER/old   tflite-runtime 2.14 with NumPy 1 and OpenCV 4.10
#   FOLDER/arm   the Pi's aarch64 wheels, under qemu as a Cortex-A72
# Needs Debian 12 on x86-64, uv and qemu-user-static. It changes nothing outside the folder.
set -euo pipefail

if [ $# -ne 1 ]; then
    echo "usage: $0 FOLDER; then: DOORWARD_RUNTIMES=FOLDER pytest tests/converters/test_runtimes.py" >&2
    exit 2
fi
mkdir -p "$1"
cd "$1"

uv venv --quiet --allow-existing --python 3.11 old-venv
uv pip install --quiet --python old-venv tflite-runtime==2.14.0 msgspec 'numpy<2' 'opencv-python-headless==4.10.*'
cat >old <<'EOF'
#!/bin/sh
exec "$(dirname "$0")/old-venv/bin/python" "$@"
EOF

mkdir -p apt/lists/partial apt/archives/partial arm-root/proc
touch apt/status
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$PWD/apt/lists"
    -o "Dir::State::status=$PWD/apt/status" -o "Dir::Cache=$PWD/apt")
"${apt[@]}" update
"${apt[@]}" --yes --download-only --no-install-recommends install python3.11 libstdc++6
for package in apt/archives/*.deb; do
    dpkg --extract "$package" arm-root
done
uv pip install --quiet --target arm-root/usr/lib/python3/dist-packages --python-version 3.11 \
    --python-platform aarch64-manylinux_2_36 --only-binary :all: ai-edge-litert msgspec opencv-python-headless
# XNNPACK crashes on the host's x86 description.
for core in $(seq 0 $(($(nproc --all) - 1))); do
    printf 'processor\t: %d\nFeatures\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\n' "$core"
    printf 'CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n\n'
done >arm-root/proc/cpuinfo
cat >arm <<'EOF'
#!/bin/sh
root=$(cd "$(dirname "$0")/arm-root" && pwd)
exec qemu-aarch64-static -cpu cortex-a72 -L "$root" -E "PYTHONHOME=$root/usr" "$root/usr/bin/python3.11" "$@"
EOF
chmod +x old arm
