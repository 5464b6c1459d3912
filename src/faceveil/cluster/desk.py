"""Where workers check in, so that a retry repeats nothing and the journal is ahead of the files."""

import asyncio
from collections import Counter
from collections.abc import Hashable

from faceveil.core.report import FileReport

Entry = tuple[int, str, FileReport]  # An order's number, its output's SHA-256, and its report.


class Desk:
    """A Ray actor. The journal itself stays with the driver, which calls `exchange` in a loop."""

    def __init__(self) -> None:
        self._tries = Counter[Hashable]()
        self._entries: dict[int, Entry] = {}
        self._waiting: asyncio.Queue[tuple[Entry, asyncio.Event]] = asyncio.Queue()
        self._handed_over: list[asyncio.Event] = []

    async def begin(self, work: Hashable) -> int:
        """How often this work was begun before."""
        self._tries[work] += 1
        return self._tries[work] - 1

    async def recorded(self, number: int) -> Entry | None:
        return self._entries.get(number)

    async def record(self, entry: Entry) -> None:
        """Returns once the entry is in the journal."""
        self._entries[entry[0]], in_journal = entry, asyncio.Event()
        self._waiting.put_nowait((entry, in_journal))
        await in_journal.wait()

    async def exchange(self) -> list[Entry]:
        """Confirms the entries of the last call, and waits for more."""
        for in_journal in self._handed_over:
            in_journal.set()
        taken = [await self._waiting.get()]
        taken += [self._waiting.get_nowait() for _ in range(self._waiting.qsize())]
        self._handed_over = [in_journal for _, in_journal in taken]
        return [entry for entry, _ in taken]
