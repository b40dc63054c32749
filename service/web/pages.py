"""Serves the pages. They hold no data and no secret, so anyone may fetch them.

Their policy admits scripts, styles and requests from this server alone, and forbids turning text
into markup. The offline verifier's policy admits its own script and style, and no request at all.
"""

import hashlib
from base64 import b64encode

from flask import Blueprint, Response, render_template

from service.adapters.files.table_file import shipped_tables
from service.web.scripts import joined, modules_of, read_static

_FORBIDDEN = (
    "default-src 'none'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": (
        f"{_FORBIDDEN}; frame-ancestors 'none'; "
        "script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

blueprint = Blueprint(
    "pages",
    __name__,
    template_folder="templates",
    static_folder="static",
    static_url_path="/assets",
)


@blueprint.get("/")
def table() -> str:
    return _page("table")


@blueprint.get("/replay")
def replay() -> str:
    return _page("replay", tables=shipped_tables())


@blueprint.get("/ops")
def ops() -> str:
    return _page("ops")


@blueprint.get("/replay/offline")
def offline_verifier() -> Response:
    script = joined("js/replay/main.js")
    style = "\n".join(map(read_static, _styles("replay")))
    policy = f"{_FORBIDDEN}; script-src {_hash_source(script)}; style-src {_hash_source(style)}"
    inline = {"script": script, "style": style, "policy": policy}
    page = render_template("replay.html", page="replay", tables=shipped_tables(), inline=inline)
    attachment = 'attachment; filename="fortunes-tower-verifier.html"'
    return Response(page, headers={"Content-Disposition": attachment})


@blueprint.after_request
def _guard(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _page(name: str, **values: object) -> str:
    modules = modules_of(f"js/{name}/main.js")
    return render_template(
        f"{name}.html", page=name, styles=_styles(name), modules=modules, **values
    )


def _styles(page: str) -> list[str]:
    figures = ["charts"] if page == "ops" else ["cards", "tower"]
    return [f"css/{name}.css" for name in ("base", "controls", "records", *figures, page)]


def _hash_source(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
