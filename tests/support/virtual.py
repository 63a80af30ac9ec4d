"""Made-up people for the papers' systems: each a texture for a face and a timbre for a voice."""

import cv2
import numpy as np

from doorward_training.papers.data import SIZE, VIEW, Data
from doorward_training.sound.recordings import to_pcm


def face(person, rng):
    texture = np.random.default_rng(person).uniform(40, 215, (6, 6))
    smooth = cv2.resize(
        texture + rng.normal(0, 4, texture.shape), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC
    )
    return smooth.clip(0, 255).astype(np.uint8)


def voice(person, rng, seconds=1.1):
    pitches = np.exp(np.random.default_rng(person).uniform(np.log(150), np.log(5000), (4, 1)))
    phases = 2 * np.pi * pitches * np.arange(int(16000 * seconds)) / 16000 + rng.uniform(0, 7, (4, 1))
    return (np.sin(phases).sum(axis=0) / 8 + rng.normal(0, 0.01, phases.shape[1])).astype(np.float32)


def crowd(users, impostors, recordings=6):
    rng, people = np.random.default_rng(0), np.repeat(np.arange(users + impostors), recordings)
    return Data(
        users=users,
        crops=np.stack([face(person, rng) for person in people]),
        landmarks=np.tile(VIEW.template, (len(people), 1, 1)),
        face_people=people,
        sessions=np.resize(np.array(["day", "dusk", "lamp"]), len(people)),
        speech=[to_pcm(voice(person, rng)) for person in people],
        voice_people=people,
        training_noise=[to_pcm(rng.normal(size=8000))],
        test_noise=[to_pcm(rng.normal(size=8000))],
    )
