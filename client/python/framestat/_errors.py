"""The daemon's errors as exceptions."""

from __future__ import annotations

from ._replies import Reply


class FramestatError(Exception):
    """An error line from the daemon. `code` is the protocol's; a `fatal` one ends the connection."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply)
        self.reply = reply
        self.code: str = reply["code"]
        self.message: str = reply["message"]
        self.fatal: bool = reply["fatal"]

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def checked(reply: Reply) -> Reply:
    if reply["type"] == "error":
        raise FramestatError(reply)
    return reply
