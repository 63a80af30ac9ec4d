"""An enrolment from start to store. It runs in whichever process holds the devices."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import msgspec

from doorward import enrolment
from doorward.guide.capture import Capture, Report
from doorward.guide.messages import Application, Progress, Result
from doorward.home import Home
from doorward.speech.listener import Listener
from doorward.vision.detect import FaceFinder

if TYPE_CHECKING:
    from doorward.devices.rig import Loan


def conduct(
    home: Home, application: Application, borrow: Callable[[], AbstractContextManager["Loan"]], report: Report
) -> Result:
    mode = application.mode
    enrolment.check_name(
        home,
        application.name,
        replace=mode == "replace",
        add=mode == "add",
        different_from=application.different_from,
    )
    bundle = home.bundle()
    finder, listener = FaceFinder.of(bundle), Listener.of(bundle)
    with borrow() as loan:
        capture = Capture(loan, finder, listener, report)
        capture.run(enrolment.GOOD_SPEECH_SECONDS)
        report(Progress("Checking and saving", 0.97))
        return store(home, application, capture.pictures, capture.clips)


def store(
    home: Home,
    application: Application,
    faces: Sequence[Any],
    voices: Sequence[Any],
    videos: Sequence[Any] = (),
) -> Result:
    """Validate and store captured or uploaded samples, with the person's consent."""
    enrolled = enrolment.enrol(
        home,
        application.name,
        faces=faces,
        voices=voices,
        videos=videos,
        consent=application.consent,
        replace=application.mode == "replace",
        add=application.mode == "add",
        schedule=application.schedule,
        expires=application.expires,
        different_from=application.different_from,
        by=application.where,
    )
    return msgspec.convert(enrolled, Result, from_attributes=True)
