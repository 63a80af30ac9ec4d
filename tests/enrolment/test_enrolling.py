import io
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from doorward import Gallery, InputError, LookAlike, NameTaken
from doorward.enrolment import enrolling, one_person
from doorward.enrolment.gather import Thinned
from doorward.identity.sampling import FaceSample
from doorward.identity.trait import TraitScorer
from doorward.media.arrays import unit
from doorward.media.files import Upload
from doorward.media.sound import read_sound
from doorward.store.home import Home
from support.twins import PHOTOS, SOUNDS, write_sound, write_video
from support.visitors import astronaut, doorward, filmed, hopper, write_samples


@pytest.fixture
def gallery():
    with Gallery() as gallery:
        yield gallery


def enrol(gallery, name, actor, **options):
    return gallery.enrol(name, actor.photos, actor.voice.enrolment(), **options)


def stored():
    home = Home()
    with home.store() as store:
        templates = store.people.templates(home.bundle().id)
        return [(t.name, t.faces.tobytes(), t.voices.tobytes()) for t in templates]


def who(gallery, actor):
    return gallery.check(actor.frame(), actor.reply("4719")).identity


def test_several_files_follow_one_flag_and_folders_may_hold_strays(tmp_path):
    folder = write_samples(tmp_path / "Zoë's files", hopper())
    for stray in (".DS_Store", "Thumbs.db", "._0.png"):
        (folder / stray).write_bytes(b"\0\5\26\7")
    cv2.imwrite(str(door := tmp_path / "door.jpg"), hopper().frame())
    voices = sorted(folder.glob("*.wav"))
    result = doorward("enroll", "Zoë O'Brien", "--face", folder, door, "--voice", *voices, "--json")
    assert result.exit_code == 0, result.stderr
    enrolled = json.loads(result.stdout)
    assert (enrolled["name"], enrolled["faces"], enrolled["voices"]) == ("Zoë O'Brien", 2, len(voices))


def refusals():
    one, other = hopper(), astronaut()
    voice = one.voice.enrolment()
    pair = np.hstack([one.frame()[:, 160:480], other.frame()[:, 160:480]])
    return {
        "photo 2 shows 2 faces": ([one.frame(), pair], voice),
        "no face was found in photo 1": ([np.full((480, 640), 128, np.uint8)], voice),
        "different people: the face in photo 3": ([*one.photos, one.frame(), other.frame()], voice),
        "different people: the face": ([*one.photos, one.frame(), *other.photos, other.frame()], voice),
        "different people: the voice": (one.photos, [*voice, *other.voice.enrolment()]),
        "too little speech": (one.photos, [one.voice.say("47")]),
        "no speech was heard in recording 1": (one.photos, [np.zeros(48_000, np.float32)]),
        "needs a good photo": ([], voice),
        "needs 1.5 s": (one.photos, []),
        "must be grey uint8": ([np.zeros((8, 8, 3), np.uint8)], voice),
        "must be finite mono": (one.photos, [np.zeros(48_000, np.int16)]),
        "limit of 500": ([one.frame()] * 501, voice),
        "limit of 600 s": (one.photos, [np.zeros(601 * 16_000, np.float32)]),
        "can't read cut.wav": (one.photos, [*voice, Upload("cut.wav", io.BytesIO(b"RIFF"))]),
    }


@pytest.mark.parametrize("replacing", [False, True])
def test_each_refusal_gives_its_reason_and_stores_nothing(gallery, replacing):
    if replacing:
        enrol(gallery, "Grace", hopper())
    before = stored()
    for reason, (faces, voices) in refusals().items():
        with pytest.raises(InputError, match=reason):
            gallery.enrol("Grace", faces, voices, replace=replacing)
        assert stored() == before


def test_a_resident_is_not_enrolled_again_under_another_name_even_with_another_voice(gallery):
    enrol(gallery, "Grace", hopper())
    for voice in (hopper().voice, astronaut().voice):
        with pytest.raises(InputError, match="already enrolled as Grace"):
            gallery.enrol("Alias", hopper().frame(), voice.enrolment())
    enrol(gallery, "Eileen", astronaut())
    assert [person.name for person in gallery.people()] == ["Eileen", "Grace"]


def test_a_look_alike_gets_in_by_the_owners_word_which_is_audited(gallery):
    enrol(gallery, "Grace", hopper())
    enrol(gallery, "Eileen", astronaut())
    with pytest.raises(LookAlike, match="already enrolled as Grace"):
        enrol(gallery, "Twin", hopper(), different_from="Eileen")
    with pytest.raises(InputError, match="nobody named 'Gracie'"):
        enrol(gallery, "Twin", hopper(), different_from="Gracie")
    with pytest.raises(InputError, match="Name the other one"):
        enrol(gallery, "Grace", hopper(), different_from="grace", replace=True)
    with Home().store() as store:
        assert store.log.query("look_alike") == []
        enrol(gallery, "Twin", hopper(), different_from=["grace"])
        grace, twin = store.people.get("Grace"), store.people.get("Twin")
        assert {event.person: event.details for event in store.log.query("look_alike")} == {
            "Twin": {"by": "api", "different_from": grace.id},
            "Grace": {"by": "api", "different_from": twin.id},
        }
        gallery.remove("Grace")
        assert "Grace" not in str(store.log.query())


def test_the_command_words_its_own_way_out(gallery, tmp_path):
    grace, eileen = write_samples(tmp_path / "g", hopper()), write_samples(tmp_path / "e", astronaut())
    enrol(gallery, "Grace", hopper())
    for name, folder, options, way_out in (
        ("Grace", grace, (), "Use --add for more samples, or --replace"),
        ("Grace", eileen, ("--add",), "To start afresh, use --replace"),
        ("Twin", grace, (), "say so with --different-from"),
    ):
        result = doorward("enroll", name, "--face", folder, "--voice", folder, *options)
        assert result.exit_code == 2 and way_out in result.stderr
    assert (
        doorward("enroll", "Twin", "--face", grace, "--voice", grace, "--different-from", "Grace").exit_code
        == 0
    )


def test_a_doubtful_view_is_left_out_only_against_a_clear_majority(bundle):
    trait = TraitScorer(bundle, "face")
    own, other = unit(np.random.default_rng(0).normal(size=(2, bundle.spec("face").output[-1])))
    blends = (own * share + other * (1 - share) for share in np.linspace(0, 1, 200))
    prompt_cost = next(blend for blend in blends if trait.between(own, blend) > 0)
    sure, doubtful = FaceSample("sure", own, None, None), FaceSample("doubtful", prompt_cost, None, None)
    assert one_person.agreeing(trait, [sure, doubtful, sure, sure]) == ([sure] * 3, [doubtful])
    for looks in ([sure, doubtful], [sure, sure, doubtful], [sure, sure, doubtful, doubtful]):
        with pytest.raises(InputError, match="different people"):
            one_person.agreeing(trait, looks)


def test_a_blur_that_the_door_takes_is_not_enrolled(gallery, bundle):
    embedder, sharp = enrolling.Embedder(bundle), hopper().frame()
    blurred = cv2.GaussianBlur(sharp, (0, 0), 0.06 * embedder.finder.find(sharp)[0].eye_distance)
    assert embedder.look("blurred", blurred, embedder.finder.find(blurred)[0]).advice is None
    with pytest.raises(InputError, match=r"photo 1 is too poor to use \(the face is blurred"):
        gallery.enrol("Grace", blurred, hopper().voice.enrolment())
    assert gallery.enrol("Grace", [sharp, blurred], hopper().voice.enrolment()).faces == 1


@given(st.integers(0, 2000), st.integers(2, 100))
def test_thinning_is_bounded_and_even(count, most):
    thinned = Thinned(most)
    for number in range(count):
        thinned.offer(number)
    assert min(count, most // 2) <= len(thinned.items) <= most
    if len(thinned.items) > 1:
        assert thinned.items == list(range(0, count, thinned.items[1]))


def test_real_faces_enrol_alone_but_not_twice_nor_two_as_one(gallery, samples):
    people = sorted((samples / "faces").iterdir())[40:60]
    voice, other_voice = (
        [read_sound(path) for path in sorted((samples / "speech" / who).glob("enroll_*"))[:2]]
        for who in ("1089", "121")
    )

    def enrols(name, faces, voices):
        try:
            gallery.enrol(name, faces, voices)
        except InputError:
            return False
        gallery.remove(name)
        return True

    twice = as_one = 0
    for person, neighbour in zip(people, people[1:] + people[:1], strict=True):
        assert enrols("Both photos", person, voice)
        as_one += enrols("Two", [person / "neutral.jpg", neighbour / "neutral.jpg"], voice)
        gallery.enrol("First", person / "neutral.jpg", voice)
        twice += enrols("Second", person / "smiling.jpg", other_voice)
        gallery.remove("First")
    assert twice <= 1 and as_one <= 1


def test_a_name_is_replaced_only_on_request(gallery):
    enrol(gallery, "Zoë", hopper())
    with pytest.raises(NameTaken, match="Zoë is already enrolled"):
        enrol(gallery, "ZOE\u0308", astronaut())
    assert who(gallery, hopper()) == "Zoë"
    enrol(gallery, "zoë", astronaut(), replace=True)
    assert (who(gallery, hopper()), who(gallery, astronaut())) == (None, "Zoë")


def test_only_the_same_persons_samples_can_be_added(gallery):
    with pytest.raises(InputError, match="nobody named"):
        gallery.enrol("Grace", hopper().frame(), add=True)
    first = enrol(gallery, "Grace", hopper())
    for samples in ({"faces": astronaut().frame()}, {"voices": astronaut().voice.enrolment()}):
        with pytest.raises(InputError, match="different people"):
            gallery.enrol("Grace", **samples, add=True)
    gallery.enrol("Grace", hopper().frame(), add=True)
    gallery.enrol("Grace", voices=hopper().reply("471902"), add=True)
    [person] = gallery.people()
    assert (person.faces, person.voices) == (first.faces + 1, first.voices + 1)


def test_a_guest_is_limited_from_the_start(gallery, tmp_path):
    folder = write_samples(tmp_path / "guest", hopper())
    arguments = "enroll", "Guest", "--face", folder, "--voice", folder, "--consent"
    assert doorward(*arguments, "--schedule", "whenever").exit_code == 2
    assert not gallery.people()
    assert doorward(*arguments, "--schedule", "sat 10:00-12:00", "--expires", "3d").exit_code == 0
    [guest] = gallery.people()
    assert guest.schedule == "sat 10:00-12:00" and guest.expires and guest.consent


def test_single_digits_are_joined_and_a_poor_photo_is_left_out_by_name(gallery):
    dark = hopper().frame() // 24  # under `LEAST_CONTRAST`
    enrolled = gallery.enrol("Grace", [*hopper().photos, dark], [takes[0] for takes in hopper().voice.takes])
    assert enrolled.faces == 1 and enrolled.voices <= 3
    assert enrolled.notes[0].startswith("photo 2 is too poor to use")
    assert who(gallery, hopper()) == "Grace"


def test_a_rotated_video_enrols_unless_it_shows_two_people(gallery, tmp_path):
    frames, sound = filmed(hopper(), "47190285")
    pairs = [np.hstack([frame[:, 160:480], astronaut().frame()[:, 160:480]]) for frame in frames]
    with pytest.raises(InputError, match="two or more faces"):
        gallery.enrol("Grace", videos=write_video(tmp_path / "two.mp4", pairs, sound, fps=15))
    cut = frames[:40] + filmed(replace(astronaut(), voice=hopper().voice), "47190285")[0][40:]
    with pytest.raises(InputError, match="different people"):
        gallery.enrol("Grace", videos=write_video(tmp_path / "cut.mp4", cut, sound, fps=15))
    result = doorward("enroll", "Grace", "--video", write_video(tmp_path / "A.MOV", frames, sound, -90, 15))
    assert result.exit_code == 0, result.stderr
    assert who(gallery, hopper()) == "Grace"


def test_stored_samples_embed_again_as_they_did(gallery, bundle):
    enrol(gallery, "Grace", hopper())
    with Home().store() as store:
        [template], (portraits, clips) = store.people.templates(bundle.id), store.people.samples("Grace")
    faces, voices = enrolling.Embedder(bundle).reembed([*portraits, 0 * portraits[0]], [*clips, 0 * clips[0]])
    assert (unit(faces) * unit(template.faces)).sum(axis=1).min() > 0.9
    assert (unit(voices) * unit(template.voices)).sum(axis=1).min() > 0.9


def test_every_form_of_a_real_photo_and_recording_enrols_and_checks(gallery, samples, tmp_path):
    face, voice = samples / "faces" / "009", samples / "speech" / "1089"
    clips, probe = sorted(voice.glob("enroll_*")), min(voice.glob("probe_*"))
    (tmp_path / "forms").mkdir()
    with Image.open(face / "neutral.jpg") as photo:
        for name, write in PHOTOS.items():
            write(photo, tmp_path / "forms" / name)
    for name, write in SOUNDS.items():
        write(read_sound(probe), tmp_path / "forms" / name)
    gallery.enrol("Ada", face / "smiling.jpg", clips)
    clean = gallery.check(face / "neutral.jpg", probe)
    assert clean.identity == "Ada"
    for name in PHOTOS:
        twin = gallery.check(tmp_path / "forms" / name, probe)
        assert twin.details["face_score"] == pytest.approx(clean.details["face_score"], rel=0.15), name
    for name in SOUNDS:
        assert gallery.check(face / "neutral.jpg", tmp_path / "forms" / name).identity == "Ada", name
    enrolled = gallery.enrol("Ada", tmp_path / "forms", tmp_path / "forms", replace=True)
    assert (enrolled.faces, enrolled.voices, enrolled.notes) == (len(PHOTOS), len(SOUNDS), ())


def test_two_speakers_in_one_long_recording_are_refused(gallery, samples, tmp_path):
    clips = [
        path for person in ("1089", "121") for path in sorted((samples / "speech" / person).glob("enroll_*"))
    ]
    path = write_sound(tmp_path / "talk.wav", np.concatenate([read_sound(clip) for clip in clips]))
    with pytest.raises(InputError, match=r"different people: the voice in .*talk\.wav from \d+ s"):
        gallery.enrol("Ada", samples / "faces" / "009", path)
