"""The real daemon on a stage whose clock moves only as fast as a guided enrolment keeps up."""

import threading
from contextlib import contextmanager

from doorward.daemon.core import Daemon
from doorward.tools.staging.stage import Stage


class StagedDoor(Daemon):
    def __init__(self, home):
        self.stage, self.lease = Stage(lockstep=True), None
        super().__init__(home, self.stage.devices)

    @contextmanager
    def lend(self):
        with super().lend() as self.lease:
            try:
                yield self.lease
            finally:
                self.lease = None

    @contextmanager
    def facing(self, actor):
        """While the devices are lent, time passes and the actor stands there."""
        done = threading.Event()

        def play():
            while not done.is_set():
                if (lease := self.lease) is None:
                    done.wait(0.01)
                elif self.stage.clock() < self.devices.speaker.quiet_since or lease.sensors.settle(0.02):
                    self.stage.wait(0.01)

        self.stage.enter(actor)
        thread = threading.Thread(target=play)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            self.stage.leave()


@contextmanager
def staged_door(home):
    with StagedDoor(home) as door:
        door.stage.wait(0.2)
        yield door
