"""The peers' side of bench_peers.py. It runs in their environment, which has no doorward.

Usage: peers_process.py FRAME.png SPEECH.wav. Prints a line once loaded, and makes one decision. Then, for
each number on its input, it makes that many and prints the seconds of their stages as a line of JSON.
"""

import json
import sys
import time
import wave

import face_recognition
import numpy as np
import torch
from PIL import Image
from resemblyzer import VoiceEncoder, preprocess_wav

DETECT_WIDTH = 320


def main(frame_file: str, speech_file: str) -> None:
    torch.set_num_threads(1)
    encoder = VoiceEncoder("cpu", verbose=False)
    print("ready", flush=True)
    image = Image.open(frame_file).convert("RGB")
    frame, factor = np.array(image), image.width // DETECT_WIDTH
    with wave.open(speech_file) as file:
        speech = np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float32) / 32768

    def decide() -> list[float]:
        marks = [time.perf_counter()]
        [box] = face_recognition.face_locations(np.array(image.reduce(factor)), number_of_times_to_upsample=0)
        marks.append(time.perf_counter())
        face_recognition.face_encodings(frame, [tuple(factor * side for side in box)])
        marks.append(time.perf_counter())
        encoder.embed_utterance(preprocess_wav(speech))
        marks.append(time.perf_counter())
        return np.diff(marks).tolist()

    decide()
    for line in sys.stdin:
        print(json.dumps([decide() for _ in range(int(line))]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
