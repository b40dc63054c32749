"""What auditors read: findings, and the log itself. Both still answer when the log is damaged."""

from itertools import islice

from flask import request

from schemas.audit import FindingsQuery, LinesQuery
from service.domain.audit.faults import Fault
from service.http.auth import OVERSEERS
from service.http.routing import BYTES, Call, File, Routes
from service.integrity.export import export_bounds
from service.log.checkpoints import ExportBounds
from service.store.database.findings import findings_from
from service.views.shapes import Page, page

JSON_LINES = "application/jsonl"

routes = Routes("Audit", allow=OVERSEERS)


@routes.add("GET /v1/audit/findings", query=FindingsQuery)
def list_findings(call: Call) -> Page[Fault]:
    """What the verifier and the scrub have found wrong in the live log, by shard and position."""
    shard, index = map(int, call.query.get("after", "0-0").split("-"))
    limit = call.query["limit"]
    found = list(islice(findings_from(call.casino.database, (shard, index)), limit + 1))
    following = "{}-{}".format(*found[limit][0]) if len(found) > limit else None
    return page([fault for _, fault in found[:limit]], following)


@routes.add("GET /v1/audit/shards")
def get_cut(call: Call) -> ExportBounds:  # the name is the released OpenAPI operationId
    """Every shard's size at one consistent moment, and its checkpoint: where an export ends."""
    return export_bounds(call.casino.log)


@routes.add("GET /v1/audit/shards/{shard}", query=LinesQuery, also=(JSON_LINES, BYTES))
def read_shard(call: Call, shard: int) -> File:
    """A shard's events after the position `after`, as their exact bytes, a line each."""
    call.casino.prover.check_shard(shard)
    lines = call.casino.log.export(shard, call.query["after"], call.query["limit"])
    media = request.accept_mimetypes.best_match([JSON_LINES, BYTES], JSON_LINES)
    return File(media, lines)
