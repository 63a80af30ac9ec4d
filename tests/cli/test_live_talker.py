"""From enrolment to the prompt, by the commands alone. CI also runs this in the installer's environment."""

import itertools
import json
import subprocess
import sys
import wave

import av
import cv2
import numpy as np
import pytest

from doorward.tools.staging import cast
from support.media_servers import Mjpeg, Pulse

DOORWARD = [sys.executable, "-c", "from doorward.cli import main; main()"]


def real_talker(request, _):
    """What to enrol from, and the pictures of another recording, played to and fro."""
    *enrolled, at_the_door = sorted((request.getfixturevalue("samples") / "talking").iterdir())
    with av.open(at_the_door) as video:
        pictures = [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]
    return ["--video", *enrolled], pictures + pictures[::-1]


def staged_visitor(request, folder):
    visitor = cast.hopper(request.getfixturevalue("bundle"))
    cv2.imwrite(str(folder / "face.png"), visitor.photos[0])
    with wave.open(str(folder / "voice.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes((np.concatenate(visitor.voice.enrolment()) * 32767).astype("<i2").tobytes())
    pictures = [visitor.frame(frame / 15) for frame in range(75)]
    return ["--face", folder / "face.png", "--voice", folder / "voice.wav"], pictures


@pytest.mark.timeout(120)
@pytest.mark.parametrize("visitor", [real_talker, staged_visitor])
def test_the_daemon_prompts_a_resident_from_a_live_stream(visitor, request, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("live")
    pulse = Pulse(folder, monkeypatch)
    files, pictures = visitor(request, folder)
    enrolled = subprocess.run([*DOORWARD, "enroll", "Talker", *files], capture_output=True, text=True)
    assert enrolled.returncode == 0, enrolled.stderr

    events = []
    with pulse, Mjpeg(itertools.cycle(pictures).__next__, login="door:pass#word") as stream:
        command = [*DOORWARD, "run", "--json", "--camera", stream.url.replace("//", "//door:pass#word@")]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as daemon:
            try:
                for event in map(json.loads, daemon.stdout):
                    events.append(event)
                    if event["kind"] in ("prompt", "stranger"):
                        break
                assert pulse.list("source-outputs"), "the microphone is not open"
            finally:
                daemon.terminate()
                daemon.stdout.read()
    assert events[-1]["kind"] == "prompt" and len(events[-1]["details"]["digits"]) == 4, events
    assert daemon.returncode == 0
