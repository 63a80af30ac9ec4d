"""An enrolment from start to store. It runs in whichever process holds the devices."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import msgspec

from doorward.enrolment import enrolling
from doorward.enrolment.guide.capture import GuidedCapture, Report
from doorward.enrolment.guide.messages import EnrolmentRequest, Progress, Result
from doorward.speech.listener import Listener
from doorward.store.home import Home
from doorward.vision.detect import FaceFinder

if TYPE_CHECKING:
    from doorward.devices.assembly import SensorLease


def run_guided_enrolment(
    home: Home,
    application: EnrolmentRequest,
    borrow: Callable[[], AbstractContextManager["SensorLease"]],
    report: Report,
) -> Result:
    mode = application.mode
    enrolling.check_name(
        home,
        application.name,
        replace=mode == "replace",
        add=mode == "add",
        different_from=application.different_from,
    )
    bundle = home.bundle()
    finder, listener = FaceFinder.of(bundle), Listener.of(bundle)
    with borrow() as lease:
        capture = GuidedCapture(lease, finder, listener, report)
        capture.run(0 if application.no_voice else enrolling.GOOD_SPEECH_SECONDS)
        report(Progress("Checking and saving", 0.97))
        return store(home, application, capture.pictures, capture.clips)


def store(
    home: Home,
    application: EnrolmentRequest,
    faces: Sequence[Any],
    voices: Sequence[Any],
    videos: Sequence[Any] = (),
) -> Result:
    """Validate and store captured or uploaded samples, with the person's consent."""
    enrolled = enrolling.enrol(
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
        no_voice=application.no_voice,
        by=application.where,
    )
    return msgspec.convert(enrolled, Result, from_attributes=True)
