"""What the servers of a run share: a folder, the users of ops/deploy, and perhaps a certificate."""

import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from ops.local.processes import LOOPBACK
from ops.local.redis_program import find_server
from service.store.files.durable import write_durably

DEPLOY = Path(__file__).parents[2] / "ops" / "deploy"


@cache
def _made_users() -> dict[str, bytes]:
    """The files that make-users.sh writes. It costs more than the servers, so it runs once."""
    with TemporaryDirectory() as folder:
        subprocess.run(["sh", DEPLOY / "make-users.sh", folder], check=True)
        return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


class ChaosSite:
    """`cleanup` ends all that was started. `settings` override ops/deploy/redis.conf."""

    def __init__(
        self, folder: Path, cleanup: ExitStack, tls: bool = False, settings: Sequence[str] = ()
    ) -> None:
        self.folder, self.cleanup, self.tls, self.settings = folder, cleanup, tls, settings
        self.program = find_server()[1]
        self._certificate, self._key = folder / "tls.crt", folder / "tls.key"
        for name, content in _made_users().items():
            write_durably(folder / name, content)
        self._passwords = dict(line.split("=") for line in (folder / ".env").read_text().split())
        if tls:
            self._certify()

    def password(self, user: str) -> str:
        return self._passwords[f"{user.upper()}_PASSWORD"]

    def url(
        self, user: str | None, ports: Sequence[int], layout: str = "", path: str = "", **query: str
    ) -> str:
        """Without a `user`, it logs in as a sentinel's clients do."""
        scheme = ("rediss" if self.tls else "redis") + (layout and f"+{layout}")
        login = f"{user or ''}:{self.password(user or 'sentinel')}"
        hosts = ",".join(f"{LOOPBACK}:{port}" for port in ports)
        if self.tls:
            query |= dict.fromkeys(("ssl_ca_certs", "ssl_certfile"), str(self._certificate))
            query["ssl_keyfile"] = str(self._key)
        return f"{scheme}://{login}@{hosts}{path}?{urlencode(query)}"

    def listening(self, port: int) -> list[str]:
        """Under TLS there is no plain port, and clients must show a certificate too."""
        lines = [f"bind {LOOPBACK}", f"port {0 if self.tls else port}"]
        if self.tls:
            lines += [f"tls-port {port}", "tls-replication yes", "tls-cluster yes"]
            lines += [f'tls-{kind}-file "{self._certificate}"' for kind in ("cert", "ca-cert")]
            lines += [f'tls-key-file "{self._key}"']
        return lines

    def _certify(self) -> None:
        request = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", "/CN=chaos"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-keyout", self._key]
        name = ["-addext", f"subjectAltName=IP:{LOOPBACK}", "-out", self._certificate]
        subprocess.run([*request, *map(str, key + name)], check=True, capture_output=True)
