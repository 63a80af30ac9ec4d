"""A sensor's own thread and reconnect loop."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from doorward.devices.sensor_buffer import SensorBuffer
from doorward.errors import DeviceError, DoorwardError

RETRY_SECONDS = 1.0
LOGIN_RETRY_SECONDS = 30.0
STOP_SECONDS = 2.0


class LoginRefused(DeviceError):
    """A camera refused its password. It is asked again slowly, since cameras bar those who keep guessing."""


class SensorFeed(ABC):
    sensor: str

    def __init__(self) -> None:
        self.stopping = threading.Event()

    @abstractmethod
    def capture(self, sensors: SensorBuffer) -> None:
        """Open the device and deliver until `stopping` is set. If this returns or raises, it is run again."""

    @contextmanager
    def running(self, sensors: SensorBuffer) -> Iterator[None]:
        thread = threading.Thread(target=self._run, args=(sensors,), name=self.sensor, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.stopping.set()
            thread.join(STOP_SECONDS)  # a read that hangs must not hold up the exit

    def _run(self, sensors: SensorBuffer) -> None:
        while not self.stopping.is_set():
            try:
                self.capture(sensors)
            except Exception as error:  # drivers raise all sorts; each one means "lost, try again"
                known = isinstance(error, DoorwardError)
                sensors.fail(self.sensor, str(error) if known else f"the {self.sensor} failed: {error}")
                self.stopping.wait(LOGIN_RETRY_SECONDS if isinstance(error, LoginRefused) else RETRY_SECONDS)
