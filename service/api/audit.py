"""What auditors read: findings, and the log itself. Both still answer when the log is damaged."""

from itertools import islice

from flask import Response, request

from schemas import audit
from schemas.paging import page_of
from service.http.auth import OVERSEERS
from service.http.routing import BYTES, Call, Routes, page
from service.http.views import View
from service.integrity.export import export_bounds
from service.log.checkpoints import ExportBounds
from service.store.database.findings import findings_from

JSON_LINES = "application/jsonl"

routes = Routes("Audit")


@routes.add(
    "GET /v1/audit/findings",
    allow=OVERSEERS,
    query=audit.FindingsQuery,
    answer=page_of(audit.Finding),
)
def list_findings(call: Call) -> View:
    """What the verifier and the scrub have found wrong in the live log, by shard and position."""
    shard, index = map(int, call.query.get("after", "0-0").split("-"))
    limit = call.query["limit"]
    found = list(islice(findings_from(call.casino.database, (shard, index)), limit + 1))
    following = "{}-{}".format(*found[limit][0]) if len(found) > limit else None
    return page([fault for _, fault in found[:limit]], following)


@routes.add("GET /v1/audit/shards", allow=OVERSEERS, answer=audit.Cut)
def get_cut(call: Call) -> ExportBounds:  # the name is the released OpenAPI operationId
    """Every shard's size at one consistent moment, and its checkpoint: where an export ends."""
    return export_bounds(call.casino.log)


@routes.add(
    "GET /v1/audit/shards/{shard}",
    allow=OVERSEERS,
    query=audit.LinesQuery,
    answer=None,
    also=(JSON_LINES, BYTES),
)
def read_shard(call: Call, shard: int) -> Response:
    """A shard's events after the position `after`, as their exact bytes, a line each."""
    call.casino.prover.check_shard(shard)
    lines = call.casino.log.export(shard, call.query["after"], call.query["limit"])
    media = request.accept_mimetypes.best_match([JSON_LINES, BYTES], JSON_LINES)
    return Response(lines, content_type=media)
