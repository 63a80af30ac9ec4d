"""The `doorward` command on mock pins that outlive the process, as real ones do.

    python pins.py FOLDER ARGUMENTS...

Each level written to GPIO 17 is appended to FOLDER/GPIO17. GPIO 27 reads low while FOLDER/GPIO27.low exists.
"""

import sys
from pathlib import Path

import gpiozero
from gpiozero.pins.mock import MockFactory, MockPin


class FilePin(MockPin):
    folder = Path()

    def _set_state(self, value):
        super()._set_state(value)
        with (self.folder / self.info.name).open("a") as file:
            file.write(str(int(value)))

    def _get_state(self):
        return super()._get_state() and not (self.folder / f"{self.info.name}.low").exists()


if __name__ == "__main__":
    from doorward.cli import main

    FilePin.folder = Path(sys.argv[1])
    gpiozero.Device.pin_factory = MockFactory(pin_class=FilePin)
    main(sys.argv[2:])
