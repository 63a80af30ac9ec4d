"""SIGKILL a process while it enrols, logs and installs bundles, and check the store after each kill.

    python tests/campaigns/crash_campaign.py --kills 200

After each kill the store must open and verify, hold everything that was acknowledged, and hold either all or
none of the step that was cut short. This shows crashes. A power cut also depends on the card's firmware.
"""

import argparse
import dataclasses
import itertools
import json
import multiprocessing
import random
import tempfile
import time
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path

from doorward.identity.sampling import Embedder
from doorward.models.bundle import Bundle, digest
from doorward.store.home import Home
from doorward.store.records import Enrolment
from doorward.tools import updates
from doorward.tools.staging import cast

ACTIVITIES = ("enrol", "log", "install")
RESIDENTS = 3


@dataclasses.dataclass(frozen=True)
class State:
    people: tuple[str, ...]
    last_note: str | None
    bundle: str


class Campaign:
    def __init__(self, folder: Path, seed: int) -> None:
        self.home, self.random = Home(folder), random.Random(seed)
        self.shipped = self.home.bundle()
        resident = cast.hopper(self.shipped)
        assert resident.voice
        samples = list(resident.photos), resident.voice.enrolment()[:1]
        self.enrolment = Enrolment(self.shipped.id, *Embedder(self.shipped).reembed(*samples), *samples)
        self.journal = Path(f"{self.home.store_path}-journal")
        self.seconds = dict.fromkeys(ACTIVITIES, 0.0)
        for activity in ACTIVITIES:
            start = time.monotonic()
            self.step(activity, "first", self.state())
            self.seconds[activity] = time.monotonic() - start

    def variant(self, label: str) -> Bundle:
        """The shipped models under another id, so that everyone has to be embedded again."""
        manifest = self.shipped.manifest
        manifest = manifest | {"files": manifest["files"] | {"label": digest(label.encode())}}
        return Bundle(self.shipped.path, manifest, self.shipped.files | {"label": label.encode()})

    def after(self, activity: str, label: str, state: State) -> State:
        if activity == "log":
            return dataclasses.replace(state, last_note=label)
        if activity == "install":
            return dataclasses.replace(state, bundle=self.variant(label).id)
        full = len(state.people) >= RESIDENTS
        return dataclasses.replace(state, people=state.people[1:] if full else (*state.people, label))

    def step(self, activity: str, label: str, state: State) -> None:
        if activity == "install":
            updates.install(self.home, self.variant(label))
            return
        with self.home.store() as store:
            if activity == "log":
                store.log.append("note", None, label)
            elif len(state.people) >= RESIDENTS:
                store.people.remove(state.people[0])
            else:
                store.people.add(label, dataclasses.replace(self.enrolment, bundle_id=state.bundle))

    def state(self) -> State:
        with self.home.store() as store:
            if faults := store.verify_people():
                raise RuntimeError(f"a kill damaged the store: {faults}")
            store.log.verify()
            people = sorted(store.people.all(), key=lambda person: person.id)
            note = next((event.reason for event in store.log.query(kind="note", limit=1)), None)
        return State(tuple(person.name for person in people), note, self.home.bundle().id)

    def work(self, activity: str, number: int, state: State, acknowledge: Connection) -> None:
        for count in itertools.count():
            self.step(activity, f"{number}.{count}", state)
            state = self.after(activity, f"{number}.{count}", state)
            acknowledge.send(count)

    def kill(self, activity: str, number: int, state: State) -> tuple[State, int, bool]:
        """Returns the state afterwards, the steps acknowledged, and whether a write was cut short."""
        receiver, sender = multiprocessing.Pipe(duplex=False)
        worker = multiprocessing.get_context("fork").Process(
            target=self.work, args=(activity, number, state, sender)
        )
        worker.start()
        time.sleep(self.random.uniform(0, 1.5 * self.seconds[activity] + 0.05))
        if number % 2:  # by chance alone, few kills would land inside a write
            while worker.is_alive() and not self.journal.exists():
                time.sleep(0.0002)
            time.sleep(self.random.uniform(0, 0.02 if activity == "install" else 0.002))
        if not worker.is_alive():
            raise SystemExit(f"kill {number}: the worker failed by itself")
        worker.kill()
        worker.join()
        mid_write, done = self.journal.exists(), 0
        while receiver.poll():
            state = self.after(activity, f"{number}.{receiver.recv()}", state)
            done += 1
        found = self.state()
        if found not in (state, self.after(activity, f"{number}.{done}", state)):
            raise SystemExit(f"kill {number} ({activity}): acknowledged {state}, but found {found}")
        if self.journal.exists():  # one that was cut short before its header counted; a write clears it
            self.step("log", f"{number} cleared", found)
            found = self.after("log", f"{number} cleared", found)
        return found, done, mid_write


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    results: dict[str, Counter[str]] = {activity: Counter() for activity in ACTIVITIES}
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:  # on the disk: /tmp may be memory
        campaign = Campaign(Path(folder), options.seed)
        state = campaign.state()
        for number, activity in zip(range(options.kills), itertools.cycle(ACTIVITIES)):
            state, done, mid_write = campaign.kill(activity, number, state)
            results[activity].update(kills=1, inside_a_write=int(mid_write), acknowledged_and_kept=done)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
