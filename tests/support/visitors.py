"""The staged resident as files, and the command line in this process."""

import functools
import json

import cv2
import numpy as np
from click.testing import CliRunner

from doorward.cli import main
from doorward.models.bundle import Bundle
from doorward.tools.staging import cast
from doorward.tools.staging.actor import mouth_opening
from support.twins import write_sound, write_video


@functools.cache
def hopper():
    return cast.hopper(Bundle.open())


@functools.cache
def astronaut():
    return cast.astronaut(Bundle.open())


def write_samples(folder, actor):
    """Photos and recordings to enrol from."""
    folder.mkdir(parents=True)
    for number, photo in enumerate(actor.photos):
        cv2.imwrite(str(folder / f"{number}.png"), photo)
    for number, clip in enumerate(actor.voice.enrolment()):
        write_sound(folder / f"{number}.wav", clip)
    return folder


def filmed(actor, digits):
    """Frames at 15 a second, and the sound, with a second of quiet before the digits and after."""
    reply = actor.reply(digits)
    times = np.arange(0, len(reply) / 16_000 + 2, 1 / 15)
    return [actor.frame(time, mouth_opening(reply, time - 1)) for time in times], np.pad(reply, 16_000)


def write_reply(path, actor, digits, rotation=0):
    return write_video(path, *filmed(actor, digits), rotation, fps=15)


def doorward(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def check(*arguments):
    result = doorward("check", *arguments, "--json")
    assert result.stdout, result.stderr
    decision = json.loads(result.stdout)
    assert result.exit_code == (0 if decision["granted"] else 1)
    return decision
