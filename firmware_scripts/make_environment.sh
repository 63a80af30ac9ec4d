#!/bin/bash
# Make the virtual environment that the door runs in. The installer and CI both use this.
#
#   firmware_scripts/make_environment.sh WHEEL FOLDER
#
# Needs python3-venv, python3-numpy and python3-pyaudio from apt.
set -euo pipefail
wheel=${1:?give a doorward wheel} folder=${2:?give a folder for the environment}

# Debian's own, not one that comes earlier on the PATH: only it sees picamera2, lgpio and PyAudio from apt.
python=/usr/bin/python3
# apt's picamera2 is compiled against apt's NumPy, which on Bookworm is 1.
numpy=$("$python" -I -c 'import numpy; print(numpy.__version__)')
"$python" -m venv --system-site-packages "$folder"
# pip resolves for itself: uv.lock has NumPy 2, and a backports-strenum that pip on Python 3.11 refuses.
"$folder/bin/pip" install --quiet --no-cache-dir --only-binary :all: "${wheel}[audio]" "numpy==${numpy%%.*}.*"
