"""Read a list that the API gives in pages, or as CSV."""

import csv
import io

from tests.world import ok


def pages(api, path, **query):
    found = []
    while True:
        page = ok(api.get(path, **query))
        found.append(page["items"])
        if page["next"] is None:
            return found
        query["after"] = page["next"]


def all_pages(api, path, **query):
    return [item for page in pages(api, path, **query) for item in page]


def rows(answer):
    assert answer.mimetype == "text/csv"
    return list(csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig"))))
