"""A log of a million events: whether requests slow down, and how fast `verify` reads it."""

import random
import subprocess
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from ops.bench import verifying
from ops.bench.figures import Figure, median_seconds
from ops.bench.site import Site, new_site

_SMALL, _LARGE = 100_000, 1_000_000
_ROUNDS = 300


def measure(folder: Path) -> Iterator[Figure]:
    with new_site(folder / "small") as small, new_site(folder / "large") as large:
        small.fill(_SMALL)
        large.fill(_LARGE)
        export = large.command("export", "--out", str(folder / "export"))
        subprocess.run(export, check=True, capture_output=True)
        log_key, requests = large.folder.credentials()["log_key"], map(_requests, (small, large))
        for (name, at_small), (_, at_large) in zip(*requests, strict=True):
            before, after = median_seconds([at_small, at_large], _ROUNDS)
            basis = f"{after * 1000:.2f} against {before * 1000:.2f} ms"
            yield Figure(
                f"{name}: at 1,000,000 / at 100,000", after / before, "at most", 1.2, basis
            )
    yield from verifying.measure(folder / "export", log_key)


def _requests(site: Site) -> list[tuple[str, Callable[[], object]]]:
    port, players, sizes = site.start_api(), list(site.players), site.casino.log.sizes()
    operator, auditor = site.client(port, "operator"), site.client(port, "auditor")
    references = map(str, count())

    def someone() -> str:
        return f"/v1/players/{random.choice(players)}"

    def command() -> object:
        return operator.post(f"{someone()}/deposits", amount=1, reference=next(references))

    def proof() -> object:
        shard = random.randrange(len(sizes))
        position = random.randint(1, sizes[shard])
        return auditor.get(f"/v1/checkpoints/{shard}/inclusion", position=position)

    return [
        ("a page of history", lambda: auditor.get(f"{someone()}/hands", limit=20, after=41)),
        ("a proof", proof),
        ("a report", lambda: auditor.get("/v1/reports/reconciliation")),
        ("a command", command),
    ]
