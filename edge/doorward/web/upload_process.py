"""Enrols uploaded files in a process of its own, which gives all its memory back when it ends.

The console lives on, and in it the libraries and freed heaps of one upload would count against the next.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from doorward import errors
from doorward.daemon.control.protocol import Enrolled, Failed
from doorward.enrolment.guide.messages import EnrolmentRequest, Result
from doorward.media.files import Upload
from doorward.store.home import Home


class _Job(msgspec.Struct, frozen=True):
    request: EnrolmentRequest
    groups: list[list[tuple[str, int]]]
    """The photos, the recordings and the videos: each file's name and its inherited descriptor."""


def enrol(home: Home, request: EnrolmentRequest, groups: Sequence[Sequence[Upload]]) -> Result:
    """Raises what the enrolment raised. Each upload must be a real file."""
    job = _Job(request, [[(upload.name, upload.file.fileno()) for upload in group] for group in groups])
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, home.path],
            input=msgspec.json.encode(job),
            stdout=subprocess.PIPE,
            pass_fds=[descriptor for group in job.groups for _, descriptor in group],
        )
        reply = msgspec.json.decode(done.stdout, type=Enrolled | Failed)
    except (OSError, msgspec.DecodeError) as error:
        raise errors.DeviceError(
            "the check of the files broke off, perhaps for lack of memory. Try smaller ones"
        ) from error
    if isinstance(reply, Failed):
        raise getattr(errors, reply.error, errors.DoorwardError)(reply.message)
    return reply.result


def main() -> None:
    from doorward.enrolment.guide import session  # the models' libraries

    job = msgspec.json.decode(sys.stdin.buffer.read(), type=_Job)
    groups = ([Upload(name, os.fdopen(number, "rb")) for name, number in group] for group in job.groups)
    reply: Enrolled | Failed
    try:
        reply = Enrolled(session.store(Home(Path(sys.argv[1])), job.request, *groups))
    except errors.DoorwardError as error:
        reply = Failed(type(error).__name__, str(error))
    sys.stdout.buffer.write(reply.line())


if __name__ == "__main__":
    main()
