"""Write the manifests that the shipped face models train on, without anyone who is known to be in LFW."""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path

from doorward.media.tables import write_table
from doorward_training.manifest import Sample, read


def letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def write(path: Path, samples: Iterable[Sample]) -> None:
    rows = [(str(s.path.relative_to(path.parent)), s.person, s.session) for s in samples]
    with path.open("w", newline="", encoding="utf-8") as file:
        write_table(file, ("path", "person", "session"), rows)
    print(f"{path}: {len(rows)} pictures")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder of corpora; the manifests are written there")
    root = parser.parse_args().corpora.absolute()
    in_lfw = {letters(sample.person) for sample in read([root / "lfw"])}
    cfp_names = (root / "cfp/list_name.txt").read_text(errors="replace").splitlines()

    large, small, fiw = (read([root / name]) for name in ("celeba-178", "celeba-64", "fiw"))
    have = {sample.path.name.split("_")[-1] for sample in large}
    small = [sample for sample in small if sample.path.name not in have]
    pubfig = [s for s in read([root / "pubfig"]) if letters(s.person) not in in_lfw]
    cfp = [s for s in read([root / "cfp"]) if letters(cfp_names[int(s.person) - 1]) not in in_lfw]
    mtfl = [s for s in read([root / "mtfl"]) if s.path.parent.name != "lfw_5590"]

    write(root / "celeba.csv", large + small)
    write(root / "pubfig.csv", pubfig)
    write(root / "cfp.csv", cfp)
    write(root / "portraits.csv", [*mtfl, *large[::8], *small[::80], *fiw[::8], *cfp[::4]])


if __name__ == "__main__":
    main()
