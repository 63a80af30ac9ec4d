"""The console in `doorward demo --web`: the real one, with a password made up for the occasion."""

import secrets
import socket

from doorward.daemon import console_address
from doorward.errors import InputError
from doorward.store import password
from doorward.store.home import Home

LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


def prepare(home: Home, port: int = 0) -> tuple[str, str]:
    """Set up a scratch home's console, on a free port unless one is given. Gives its address and password."""
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            port = probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise InputError(f"can't listen on port {port}: {error}. Choose another") from error
    home.change_settings("console", port=port)
    phrase = "-".join("".join(secrets.choice(LETTERS) for _ in range(4)) for _ in range(3))
    with home.store() as store:
        password.change(store, phrase)
    return console_address.url(home.settings().console, port), phrase
