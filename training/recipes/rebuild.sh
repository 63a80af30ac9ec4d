#!/usr/bin/env bash
# Trains and converts the shipped bundle again: rebuild.sh CORPORA RUNS
# CORPORA is laid out as docs/training.md says. A run that was stopped goes on when it is started again.
set -euo pipefail
corpora=${1:?give the folder of corpora} runs=${2:?give a folder for the runs}

python "$(dirname "$0")/face_manifests.py" "$corpora"
uvx pip download --quiet --no-deps --only-binary :all: --python-version 3.11 --dest "$runs" mediapipe==0.10.21
[ -d "$corpora/synthetic-digits" ] ||
  python -m doorward_training.digits.synthesize "$corpora/synthetic-digits" "$corpora"/piper/*.onnx

train() { doorward train "$1" --out "$runs/$1" --steps "$2" --bfloat16 "${@:3}"; }
finding=("$corpora/portraits.csv" --backgrounds "$corpora/caltech101" --teacher "$runs"/mediapipe-*.whl)
speech=("$corpora"/{librispeech-dev,speech-commands,speechocean762,voxforge,an4,accent-archive,esc10,mit-rooms})
voices=("${speech[@]}" "$corpora"/{librispeech-train,crema-d,ravdess,arabic-commands,common-voice})
[ -f "$runs/resemblyzer.npz" ] ||
  python "$(dirname "$0")/resemblyzer_vectors.py" "$runs/resemblyzer.npz" "${voices[@]}"

train detector 5300 "${finding[@]}"
train landmarks 3300 "${finding[@]}"
train face 13000 "$corpora"/{celeba.csv,fiw,pubfig.csv,cfp.csv,validation-orl}
train voice 25000 "${voices[@]}" --teacher "$runs/resemblyzer.npz"
train digits 22000 "${speech[@]}" "$corpora/synthetic-digits" --voice "$runs/voice"
train liveness 5400 "$corpora/nuaa" "${finding[@]}"

doorward convert "$runs"/{detector,landmarks,face,digits,liveness} --root "$corpora" --no-base --out "$runs/part"
doorward convert "$runs/voice" --root "$corpora" --qat-steps 150 --base "$runs/part" --out "$runs/bundle"
