"""A study is a folder. Each step writes one file into it, and a step whose file is there is not run again."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from doorward.errors import InputError
from doorward.media.files import IMAGE_ENDINGS, SOUND_ENDINGS
from doorward.models.bundle import Bundle, digest
from doorward_training.papers import archive, changed
from doorward_training.papers.data import Data
from doorward_training.papers.protocol import Plan, Split, Trials
from doorward_training.papers.systems import SYSTEMS, Eigenfaces, Result, System, latency_ms, measure
from doorward_training.sound import recordings

SETTINGS = "study.json"
SECOND_PAPER = "diagonal-pca"
TIMED_PROBES = 15


@dataclass(frozen=True)
class Sources:
    faces: Sequence[Path]
    voices: Sequence[Path]
    noise: Sequence[Path] = ()


class Study:
    def __init__(self, folder: Path, bundle: Bundle | None = None) -> None:
        """Open a study that `start` made. The bundle is needed only for its own row."""
        self.folder, self.bundle = folder, bundle
        try:
            self.settings = json.loads((folder / SETTINGS).read_bytes())
            if self.settings["format"] != archive.FORMAT:
                raise InputError(f"{folder} holds a study of another format. Use a new folder")
            self.plan = Plan(**self.settings["plan"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / SETTINGS} can't be read: {error!r}") from error

    @classmethod
    def start(cls, folder: Path, sources: Sources, plan: Plan, bundle: Bundle) -> "Study":
        """Begin a study, or take up the one in `folder` if it has the same sources and plan."""
        named = {name: [str(path.resolve()) for path in paths] for name, paths in vars(sources).items()}
        settings: dict[str, Any] = {"format": archive.FORMAT, "sources": named, "plan": asdict(plan)}
        if (folder / SETTINGS).exists():
            study = cls(folder, bundle)
            before, now = ({**each["sources"], **each["plan"]} for each in (study.settings, settings))
            if other := [f"{name} {before.get(name)}" for name in now if before.get(name) != now[name]]:
                raise InputError(f"the study in {folder} began with {', '.join(other)}. Use a new folder")
        elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} holds no study and is not an empty folder. Use a new folder")
        if not all((folder / name).exists() for name in ("data.npz", "originals.npz")):
            data, originals = _prepare(sources, plan, bundle)
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold faces and voices
            (folder / SETTINGS).write_text(json.dumps(settings, indent=1))
            originals.save(folder / "originals.npz")
            data.save(folder / "data.npz")
        return cls(folder, bundle)

    @cached_property
    def data(self) -> Data:
        return Data.load(self.folder / "data.npz")

    @cached_property
    def splits(self) -> dict[str, Split]:
        by_lighting = self.data.split_by_lighting(self.plan.seed)
        return {
            "recording": self.data.split(self.plan.seed),
            **({"lighting": by_lighting} if by_lighting else {}),
        }

    def result(self, name: str, split: str) -> Result | None:
        path = self._path(name, split)
        return Result.load(path) if path.exists() else None

    def run(self, name: str, split: str, minutes: float | None = None) -> None:
        """Train and test one system, unless that is done."""
        if not (path := self._path(name, split)).exists():
            system = self._system(name, self.splits[split], path.with_suffix(".training.npz"))
            measure(SYSTEMS[name], system, self.splits[split], self.plan, minutes).save(path)

    def run_second_paper(self) -> None:
        for name, split in self.splits.items():
            if not (path := self.folder / f"{SECOND_PAPER}.{name}.npz").exists():
                archive.save(path, **changed.scores(self.data, split, self.plan))

    def second_paper(self, split: str) -> dict[str, Any] | None:
        path = self.folder / f"{SECOND_PAPER}.{split}.npz"
        return archive.load(path) if path.exists() else None

    def match_commands(self, sources: Sequence[Path]) -> dict[str, Any]:
        key = digest(repr([str(path.resolve()) for path in sources]).encode())[:8]
        return self._kept(
            f"commands-{key}", lambda: changed.match_commands(recordings.load(sources), self.plan.seed)
        )

    def latency_ms(self, name: str) -> float:
        """A network's speed does not depend on its weights, so it is timed untrained."""
        split = self.splits["recording"]
        system = self._system(name, split)
        if not SYSTEMS[name].neural:
            system.fit()
        return latency_ms(system, Trials.draw(split, self.plan).probes[:TIMED_PROBES])

    def _kept(self, name: str, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        if not (path := self.folder / f"{name}.npz").exists():
            archive.save(path, **compute())
        return {key: value.item() for key, value in archive.load(path).items()}

    def _path(self, name: str, split: str) -> Path:
        if name == "bundle" and self.bundle:  # its calibration counts too, and its id does not cover that
            name += "-" + digest(json.dumps(self.bundle.manifest).encode())[:8]
        elif not SYSTEMS[name].sees:
            split = "recording"
        return self.folder / f"{name}.{split}.npz"

    def _system(self, name: str, split: Split, state: Path | None = None) -> System:
        if name == "eigenfaces":
            return Eigenfaces(self.data, split)
        if name == "bundle":
            from doorward_training.papers.bundled import Bundled, Originals

            originals = Originals.load(self.folder / "originals.npz")
            return Bundled(self.bundle or Bundle.open(), self.data, originals, split)
        from doorward_training.papers.neural import Neural

        return Neural(name, self.data, split, self.plan, state)


def _prepare(sources: Sources, plan: Plan, bundle: Bundle) -> tuple[Data, Any]:
    from doorward_training.papers import prepare
    from doorward_training.papers.bundled import Originals

    count = plan.users + plan.impostors

    def enough(people: list[Any], paths: Sequence[Path], needs: str) -> list[Any]:
        if len(people) < count:
            raise InputError(
                f"the study needs {count} people with {needs}, and {', '.join(map(str, paths))} has "
                f"{len(people)}. Add people, or lower --users"
            )
        # Those with the fewest recordings come last, and should not all be the impostors.
        return [people[n] for n in np.random.default_rng(plan.seed).permutation(count)]

    seen = prepare.by_person(sources.faces, IMAGE_ENDINGS, plan.seed)
    heard = prepare.by_person(sources.voices, SOUND_ENDINGS, plan.seed)
    noise = prepare.noises(sources.noise, plan.seed)
    voices = enough(prepare.usable(heard, prepare.read_clip, count), sources.voices, prepare.VOICE_NEEDS)
    faces = enough(
        prepare.usable(seen, prepare.picture_reader(bundle), count), sources.faces, prepare.FACE_NEEDS
    )
    portraits = np.stack([picture.portrait for person in faces for picture in person])
    originals = Originals(portraits, [clip.whole for person in voices for clip in person])
    return prepare.assemble(faces, voices, plan.users, noise), originals
