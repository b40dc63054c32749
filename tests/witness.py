"""A witness on loopback, written from C2SP tlog-witness and RFC 9162 with none of our code."""

import re
import threading
import time
from base64 import b64decode, b64encode
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

REQUEST = re.compile(r"old (0|[1-9]\d*)\n((?:[A-Za-z0-9+/]{43}=\n){0,63})\n(.*\n)\n(.+)", re.S)
EMPTY = (0, sha256().digest())


class Cosigner:
    def __init__(self, name):
        self.name, self._private = (
            f"{name}.example/witness",
            SigningKey(sha256(name.encode()).digest()),
        )
        material = b"\x04" + bytes(self._private.verify_key)
        self._id = sha256(self.name.encode() + b"\n" + material).digest()[:4]
        self.vkey = f"{self.name}+{self._id.hex()}+{b64encode(material).decode()}"

    def cosign(self, body, second):
        signature = self._private.sign(f"cosignature/v1\ntime {second}\n{body}".encode()).signature
        return f"— {self.name} {b64encode(self._id + second.to_bytes(8) + signature).decode()}\n"


class SpecWitness(Cosigner):
    """Set `fault` to a function that gives (status, body) in place of the true answer."""

    def __init__(self, name, clock=time.time):
        super().__init__(name)
        self.clock, self.fault, self.keys, self.heads, self.statuses = clock, None, {}, {}, []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.witness = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/prefix"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def register(self, origin, vkey):
        name, key_id, material = vkey.split("+", 2)
        key = VerifyKey(b64decode(material)[1:])
        self.keys.setdefault(origin, {})[name, bytes.fromhex(key_id)] = key

    def add_checkpoint(self, request):
        if not (parts := REQUEST.fullmatch(request)):
            return 400, ""
        old, proof, body = int(parts[1]), [b64decode(line) for line in parts[2].split()], parts[3]
        origin, size, root = body.splitlines()[:3]
        size, root = int(size), b64decode(root)
        if origin not in self.keys:
            return 404, ""
        if not _is_signed(body, parts[4], self.keys[origin]):
            return 403, ""
        if old > size:
            return 400, ""
        with self._lock:
            known, known_root = self.heads.get(origin, EMPTY)
            if old != known:
                return 409, f"{known}\n"
            if not _extends(old, known_root, size, root, proof):
                return 422, ""
            self.heads[origin] = size, root
        return 200, self.cosign(body, int(self.clock()))


def policy_of(*witnesses, threshold="all"):
    lines = [f"witness w{n} {w.vkey} {getattr(w, 'url', '')}" for n, w in enumerate(witnesses, 1)]
    members = " ".join(f"w{n}" for n in range(1, len(witnesses) + 1))
    return "\n".join([*lines, f"group enough {threshold} {members}", "quorum enough", ""])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        witness = self.server.witness
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path != "/prefix/add-checkpoint":
            status, body = 404, ""
        else:
            status, body = witness.fault() if witness.fault else witness.add_checkpoint(request)
        witness.statuses.append(status)
        self.send_response(status)
        self.send_header("Content-Type", "text/x.tlog.size" if status == 409 else "text/plain")
        self.send_header("Content-Length", str(len(body.encode())))
        with suppress(ConnectionError):  # the client may have given up
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _is_signed(body, lines, keys):
    signatures = [(line.split()[1], b64decode(line.split()[2])) for line in lines.splitlines()]
    try:
        return [
            keys[name, signature[:4]].verify(body.encode(), signature[4:])
            for name, signature in signatures
            if (name, signature[:4]) in keys
        ]
    except BadSignatureError:
        return []


def _extends(first, first_root, second, second_root, proof):
    """The verifier of RFC 9162, section 2.1.4.2."""
    if first in (0, second):
        return not proof and (first < second or first_root == second_root)
    if not proof:
        return False
    path = [first_root, *proof] if first & (first - 1) == 0 else proof
    fn, sn, fr, sr = first - 1, second - 1, path[0], path[0]
    while fn & 1:
        fn, sn = fn >> 1, sn >> 1
    for node in path[1:]:
        if sn == 0:
            return False
        if fn & 1 or fn == sn:
            fr, sr = sha256(b"\x01" + node + fr).digest(), sha256(b"\x01" + node + sr).digest()
            while fn and not fn & 1:
                fn, sn = fn >> 1, sn >> 1
        else:
            sr = sha256(b"\x01" + sr + node).digest()
        fn, sn = fn >> 1, sn >> 1
    return (fr, sr, sn) == (first_root, second_root, 0)


class Cosigning:
    """Notes that witnesses gave a KeyHolder, kept as an export holds them."""

    def __init__(self, holder):
        self.holder, self.notes = holder, [[] for _ in holder.shards]

    def cosign(self, *witnesses, shards=None, skew=0):
        second = int(datetime.fromisoformat(self.holder.now).timestamp()) + skew
        for shard in shards or range(len(self.notes)):
            note = self.holder.checkpoint(shard)
            body = note.partition("\n\n")[0] + "\n"
            self.notes[shard].append(note + "".join(w.cosign(body, second) for w in witnesses))

    def write(self, folder):
        folder.mkdir(exist_ok=True)
        for shard, notes in enumerate(self.notes):
            (folder / f"shard-{shard:04}.cosignatures").write_text("".join(notes), "utf-8")
