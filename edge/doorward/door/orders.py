"""How long an order to open stays good. By the time a late one arrives, whoever asked may have left."""

from doorward.errors import CheckFailed

GRANT_SECONDS = 2.0
"""From the last picture and sound that a decision rests on, to the pin."""
COMMAND_SECONDS = 3.0
"""From the earliest moment at which a console's or a broker's order can have been given, to the pin."""


class LateOrder(CheckFailed):
    """An order to open reached the lock after its time limit."""


class LockUnreachable(CheckFailed):
    """Home Assistant holds the lock, and no order can be sent there."""
