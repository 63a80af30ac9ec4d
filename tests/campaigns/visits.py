"""What the admission campaigns share: visits to the real daemon on a simulated clock, and their table."""

import json
import statistics
from collections import Counter
from dataclasses import dataclass, field

import click

from doorward.daemon.core import Daemon
from doorward.tools.staging.actor import Actor
from doorward.tools.staging.stage import Outcome, Stage

PROMPTS = 2
BETWEEN_VISITS_SECONDS = 24 * 3600
"""Long enough for a refused visit not to count against the next."""


def visit(stage: Stage, daemon: Daemon, actor: Actor) -> Outcome:
    outcome = stage.visit(daemon, actor, PROMPTS)
    if not outcome.opened:
        stage.skip(BETWEEN_VISITS_SECONDS)
    return outcome


@dataclass
class Tally:
    """The visits of one kind."""

    visits: int = 0
    at_first_prompt: int = 0
    seconds: list[float] = field(default_factory=list)
    refusals: Counter[str] = field(default_factory=Counter)

    def add(self, outcome: Outcome) -> None:
        self.visits += 1
        if outcome.opened:
            assert outcome.wait
            self.at_first_prompt += outcome.prompts == 1
            self.seconds.append(outcome.wait.whole)
        else:
            denials = [event.details.plain() for event in outcome.events if event.kind == "denied"]
            liveness = denials[-1].get("liveness") if denials else None
            self.refusals[outcome.reason + (f" ({liveness})" if liveness else "")] += 1

    def figures(self) -> dict[str, object]:
        return {
            "visits": self.visits,
            "at_first_prompt": self.at_first_prompt,
            "within_two_prompts": len(self.seconds),
            "median_seconds": round(statistics.median(self.seconds), 1) if self.seconds else None,
            "longest_seconds": round(max(self.seconds), 1) if self.seconds else None,
            "refusals": dict(self.refusals.most_common()),
        }


def show(tallies: dict[str, Tally], as_json: bool) -> None:
    rows = {name: tally.figures() for name, tally in tallies.items()}
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    click.echo(
        "| Visit | Visits | In at the first prompt | Within two | Arrival to open, median s | Longest s |"
    )
    click.echo("|---" * 6 + "|")
    for name, row in rows.items():
        cells = ("" if value is None else str(value) for key, value in row.items() if key != "refusals")
        click.echo(f"| {name} | {' | '.join(cells)} |")
    click.echo()
    for name, tally in tallies.items():
        for reason, count in tally.refusals.most_common():
            click.echo(f"{name}: {count} x {reason}")
