"""The console's process, which the daemon starts, and which ends when its input closes.

It prints one line: its address, or why it can't start.
"""

import logging
import os
import sys
import threading
from pathlib import Path


def main() -> None:
    os.nice(10)  # before the imports, which are most of the work of starting
    logging.basicConfig(format="console: %(message)s")

    from doorward.errors import DoorwardError
    from doorward.store.home import Home
    from doorward.web.server import listen

    try:
        server, url = listen(Home(Path(sys.argv[1])))
    except DoorwardError as error:
        print(error, flush=True)
        sys.exit(f"console: {error}")
    try:
        threading.Thread(target=server.serve, daemon=True).start()
        print(url, flush=True)
        sys.stdin.read()
    finally:
        os._exit(0)  # without waiting for slow clients; each write to the store is one transaction


if __name__ == "__main__":
    main()
