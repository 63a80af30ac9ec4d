"""Enrolment: guided at the door, or from uploaded files."""

import time
from typing import BinaryIO, cast, get_args

import msgspec
from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from doorward.access import names
from doorward.enrolment.guide.messages import CONSENT, EnrolmentRequest, Mode, Result
from doorward.errors import InputError, NameTaken
from doorward.media import files
from doorward.media.files import Upload
from doorward.web import schedule_form, upload_process, wording
from doorward.web.state import state

UPLOAD_BYTES = 250_000_000
UPLOAD_FILES = 100
TOO_LARGE = f"Upload at most {UPLOAD_FILES} files, and {UPLOAD_BYTES // 10**6} MB in all."
OTHER_FIELDS = 100

routes = Blueprint("enrol", __name__)


@routes.get("/enrol")
def form() -> ResponseReturnValue:
    number = request.args.get("person", type=int)
    return render_template(
        "enrol.html",
        person=None if number is None else state().person(number),
        consent=CONSENT,
        draft=schedule_form.Draft.of(schedule_form.UNLIMITED, None),
        others=[other for other in state().store.people.all() if other.id != number],
        endings={
            "sound": ",".join(sorted(files.SOUND_ENDINGS)),
            "video": ",".join(sorted(files.VIDEO_ENDINGS)),
        },
        limits={"bytes": UPLOAD_BYTES, "files": UPLOAD_FILES, "message": TOO_LARGE},
    )


@routes.post("/api/enrol/start")
def start() -> ResponseReturnValue:
    state().guided.start(_application())
    return {}


@routes.get("/api/enrol")
def watch() -> ResponseReturnValue:
    latest = state().guided.watch()
    if "error" in latest:
        return wording.failure(latest["error"])
    return _finished(latest["result"]) if "result" in latest else latest


@routes.post("/api/enrol/cancel")
def cancel() -> ResponseReturnValue:
    state().guided.cancel()
    return {}


@routes.post("/api/enrol/upload")
def upload() -> ResponseReturnValue:
    shared = state()
    with shared.heavy_work():
        request.max_form_parts = UPLOAD_FILES + OTHER_FIELDS
        application = _application()
        photos, recordings, videos = (_uploads(field) for field in ("photos", "recordings", "videos"))
        if len(photos) + len(recordings) + len(videos) > UPLOAD_FILES:
            abort(413)
        result = upload_process.enrol(shared.home, application, (photos, recordings, videos))
    return _finished(result)


def _finished(result: Result) -> ResponseReturnValue:
    person = state().store.people.find(result.name)
    shown = {
        "notes": list(map(wording.sentence, result.notes)),
        "page": url_for("people.one", number=person.id) if person else url_for("people.everyone"),
        "needs_code": bool(person and not person.voices and not state().store.credentials.kinds(person.name)),
    }
    return {"result": msgspec.structs.asdict(result) | shown}


def _uploads(field: str) -> list[Upload]:
    """A file's name is only ever shown. It is never used as a path."""
    sent = request.files.getlist(field)
    return [Upload(file.filename, cast(BinaryIO, file.stream)) for file in sent if file.filename]


def _application() -> EnrolmentRequest:
    fields, shared = request.form, state()
    name, mode = names.clean(fields.get("name", "")), fields.get("mode", "new")
    if mode not in get_args(Mode):
        raise InputError("choose whether to add to the stored samples or replace them")
    if fields.get("consent") != "yes":
        raise InputError("enrolment needs the person's consent")
    different = tuple(shared.person(number).name for number in fields.getlist("different_from", type=int))
    person, no_voice = shared.store.people.find(name), fields.get("voice") == "no"
    if mode != "new":
        if not person:
            raise InputError(f"nobody named {name} is enrolled any more")
        return EnrolmentRequest(
            person.name, "console", cast(Mode, mode), different_from=different, no_voice=no_voice
        )
    if person:
        raise NameTaken(f"the name {person.name} is taken")
    expires = schedule_form.expiry(fields, shared.clock.zone)
    if expires and expires.timestamp() <= time.time():
        raise InputError("the guest's access would already have ended. Choose a later time")
    return EnrolmentRequest(
        name, "console", "new", schedule_form.schedule(fields), expires, different, no_voice=no_voice
    )
