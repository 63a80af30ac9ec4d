"""The daemon of the toy world and its services, as a process that can be paused.

    python -m support.toy_door

It prints each event as a line of JSON. Each line of input is "visit" (Anna comes) or "exit" (the button).
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from doorward.daemon.services import services
from doorward.store.home import Home
from doorward.tools.staging.stage import Stage
from support import door as toy


@contextmanager
def process(home, *launcher):
    events = []
    environment = os.environ | {"DOORWARD_HOME": str(home.path), "PYTHONPATH": str(Path(__file__).parents[1])}
    command = [*launcher, sys.executable, "-m", "support.toy_door"]
    pipe = subprocess.PIPE

    def of(kind):
        assert child.poll() is None, "the daemon has ended"
        return [event for event in events if event["kind"] == kind]

    @contextmanager
    def paused():
        child.send_signal(signal.SIGSTOP)
        os.waitpid(child.pid, os.WUNTRACED)  # until then, some of its threads still run
        yield
        child.send_signal(signal.SIGCONT)

    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as child:
        reader = threading.Thread(target=lambda: events.extend(map(json.loads, child.stdout)))
        reader.start()
        try:
            toy.eventually(lambda: of("ready"))
            yield SimpleNamespace(
                of=of, paused=paused, do=lambda line: print(line, file=child.stdin, flush=True)
            )
        finally:
            child.kill()
            reader.join()


def main():
    def show(event):
        os.write(1, f"{json.dumps(event)}\n".encode())

    with toy.running(Home(), Stage(fps=10)) as door:
        door.daemon.subscribe(lambda event: show(event.as_dict()))
        with services(door.daemon):
            show({"kind": "ready"})
            for line in sys.stdin:
                if line.strip() == "visit":
                    door.stage.enter(toy.actor(toy.ANNA))
                else:
                    door.pins.pressed = True


if __name__ == "__main__":
    main()
