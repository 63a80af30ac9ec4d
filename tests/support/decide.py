"""Prints what the shipped bundle makes of the frames and sounds in an .npz file."""

import json
import platform
import sys

import numpy as np

from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.models.bundle import Bundle
from doorward.models.network import Interpreter
from doorward.speech.listener import Listener
from doorward.vision.detect import FaceFinder
from doorward.vision.encoder import FaceEncoder
from doorward.vision.liveness import Liveness


def decide(path):
    """Row 0 of each person enrols and row 1 is a probe. The last person stays a stranger."""
    media, bundle = np.load(path), Bundle.open()
    finder, encoder, listener, liveness = (
        part.of(bundle) for part in (FaceFinder, FaceEncoder, Listener, Liveness)
    )
    seen = [[(grey, finder.find(grey)[0]) for grey in person] for person in media["frames"]]
    faces = [[encoder.embed(*view) for view in person] for person in seen]
    voices = [[listener.hear(sound) for sound in person] for person in media["sounds"]]
    residents = [Template(str(n), faces[n][0], voices[n][0].embedding) for n in range(len(faces) - 1)]
    matcher = Matcher(bundle, residents)
    matches = [matcher.decide(f[1], v[1].embedding, v[1].speech_seconds) for f in faces for v in voices]
    return {
        "runtime": [platform.machine(), Interpreter.__module__.split(".")[0], np.__version__[0]],
        "identities": [match.identity for match in matches],
        "scores": [match.fused_score for match in matches],
        "digits": [bool(voice[1].says(digits)) for voice in voices for digits in ("4719", "4720")],
        "textures": [bool(liveness.texture(*views[1]) >= liveness.texture_threshold) for views in seen],
    }


if __name__ == "__main__":
    print(json.dumps(decide(sys.argv[1])))
