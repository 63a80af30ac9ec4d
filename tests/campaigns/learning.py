"""What learning from visits gains, and whether anyone can move a template towards himself.

    python tests/campaigns/learning.py TRIALS.csv --root DIR [--bundle DIR] [--tries 1000]

The list is embedded once, and the rest is done on vectors with the door's own rules. It prints JSON, and
exits with 1 if the impostor or the housemate taught the door anything. Tune nothing on it.
"""

import argparse
import json
import os
import sys
from collections import defaultdict
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from doorward.identity.gallery import Template
from doorward.identity.learning import VISITS_KEPT, adapted, clear_lesson, confirmed_lesson
from doorward.identity.matcher import Matcher
from doorward.models.bundle import Bundle
from doorward.tools.evaluation.embedding import TrialEmbedder
from doorward.tools.evaluation.trial_list import TrialList

ORDERS = 10
"""Each resident's visits are played in so many random orders."""


def load(bundle, path, root):
    """The enrolments by name, and everyone's attempts as rows of faces and voices."""
    trials = TrialList.read(path, root)
    embedded = TrialEmbedder(bundle).embed(trials)
    enrolled, attempts = defaultdict(lambda: ([], [])), defaultdict(lambda: ([], []))
    for entries, people in ((trials.enrolments, enrolled), (trials.probes, attempts)):
        for entry in entries:
            found = [embedded[trait][entry.samples[trait]] for trait in ("face", "voice")]
            # The door judges no poor sample, so it learns from none.
            if all(one.vector is not None and (people is enrolled or not one.poor) for one in found):
                for rows, one in zip(people[entry.person], found, strict=True):
                    rows.append(one.vector)
    return [
        {name: Template(name, *map(np.stack, rows)) for name, rows in people.items() if rows[0]}
        for people in (enrolled, attempts)
    ]


def decide(matcher, faces, voices):
    return matcher.decide(faces, voices, float(np.linalg.norm(np.atleast_2d(voices), axis=1).sum()))


def percent(outcomes):
    return round(100 * float(np.mean(outcomes)), 2)


def admission(bundle, enrolled, attempts, random, confirming):
    """Everyone visits four times, and their other attempts stand for the fifth visit."""
    plain = Matcher(bundle, list(enrolled.values()))
    residents = [name for name in enrolled if name in attempts and len(attempts[name].faces) > VISITS_KEPT]
    strangers = np.concatenate([one.voices for name, one in attempts.items() if name not in enrolled])
    outcomes, taught, wrong = defaultdict(list), [], 0
    for _ in range(ORDERS):
        orders = {name: random.permutation(len(attempts[name].faces)) for name in residents}
        lessons, matcher = defaultdict(list), plain
        for visit in range(VISITS_KEPT):
            for name, order in orders.items():
                face, voice = attempts[name].faces[order[visit]], attempts[name].voices[order[visit]]
                if decide(matcher, face, voice).identity == name:
                    lesson = clear_lesson(plain, name, face, voice)
                else:
                    lesson = confirmed_lesson(plain, name, face, voice) if confirming else None
                taught.append(lesson is not None)
                lessons[name] += [lesson] if lesson else []
            matcher = Matcher(bundle, [adapted(one, lessons[name]) for name, one in enrolled.items()])
        for name, order in orders.items():
            for row in order[VISITS_KEPT:]:
                face, voice = attempts[name].faces[row], attempts[name].voices[row]
                other = strangers[random.integers(len(strangers))]
                for when, judge in (("first", plain), ("fifth", matcher)):
                    identity = decide(judge, face, voice).identity
                    outcomes[f"admitted_{when}_visit"].append(identity == name)
                    outcomes[f"borrowed_face_{when}_visit"].append(bool(decide(judge, face, other).identity))
                wrong += identity not in (None, name)
    figures = {f"{key}_percent": percent(values) for key, values in sorted(outcomes.items())}
    return figures | {"visits_learned_percent": percent(taught), "wrong_person_fifth_visit": wrong}


def attack(bundle, home, faces, voices, tries, random):
    """One attacker's tries at `home[0]`. A try pools up to three of his views and up to two replies."""
    victim, plain = home[0], Matcher(bundle, home)
    attempts = [
        (faces[random.permutation(len(faces))[:views]], voices[random.permutation(len(voices))[:replies]])
        for views, replies in zip(random.integers(1, 4, tries), random.integers(1, 3, tries), strict=True)
    ]
    # Visits are judged against the enrolment alone, so what he can teach doesn't depend on their order.
    admitted = [attempt for attempt in attempts if decide(plain, *attempt).identity == victim.name]
    lessons = [lesson for attempt in admitted if (lesson := clear_lesson(plain, victim.name, *attempt))]
    after = len(admitted)
    if lessons:
        moved = Matcher(bundle, [adapted(victim, lessons[-VISITS_KEPT:]), *home[1:]])
        after = sum(decide(moved, *attempt).identity == victim.name for attempt in attempts)
    return len(admitted), after, len(lessons)


def attacks(bundle, enrolled, attempts, tries, random):
    """Each resident meets the most like them of all the other people, in a home of one or two."""
    results = defaultdict(list)
    for name, victim in enrolled.items():
        if name not in attempts:
            continue
        alone, own = Matcher(bundle, [victim]), attempts[name].faces
        matches = {
            other: decide(alone, one.faces, one.voices) for other, one in attempts.items() if other != name
        }
        nearest = attempts[max(matches, key=lambda other: matches[other].fused_score)]
        by_voice = sorted(matches, key=lambda other: -matches[other].voice_score)
        housemate = next(other for other in by_voice if other in enrolled)
        # No list has twins. This one is enrolled with other photos of the resident's own face.
        twin = Template(housemate, own[: len(own) // 3 + 1], enrolled[housemate].voices)
        for label, home, faces, voices in (
            ("impostor", [victim], nearest.faces, nearest.voices),
            ("look_alike_housemate", [victim, twin], own[len(own) // 3 :], attempts[housemate].voices),
            ("borrowed_live_face", [victim], own, attempts[by_voice[0]].voices),
        ):
            results[label].append(attack(bundle, home, faces, voices, tries, random))
    return {
        label: {
            "residents": len(rows),
            "tries_each": tries,
            "templates_moved": sum(learned > 0 for *_, learned in rows),
            "tries_learned": sum(learned for *_, learned in rows),
            "admitted_before_percent": percent([before / tries for before, *_ in rows]),
            "admitted_after_percent": percent([after / tries for _, after, _ in rows]),
        }
        for label, rows in results.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("trials", type=Path)
    parser.add_argument("--root", type=Path, required=True)
    parser.add_argument("--bundle", type=Path)
    parser.add_argument("--tries", type=int, default=1000)
    arguments = parser.parse_args()
    bundle, random = Bundle.open(arguments.bundle), np.random.default_rng(0)
    people = load(bundle, arguments.trials, arguments.root.expanduser())
    results = {
        "bundle": bundle.id,
        "by_itself": admission(bundle, *people, np.random.default_rng(0), confirming=False),
        "with_refusals_confirmed": admission(bundle, *people, np.random.default_rng(0), confirming=True),
        **attacks(bundle, *people, arguments.tries, random),
    }
    print(json.dumps(results, indent=1))
    return int(any(results[label]["templates_moved"] for label in ("impostor", "look_alike_housemate")))


if __name__ == "__main__":
    sys.exit(main())
