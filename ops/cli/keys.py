"""`keys`: staff keys, seed keys, the log key and the token secret."""

import time
from collections.abc import Iterator
from datetime import datetime

import click
from marshmallow import Schema

from ops.cli._options import json_option, print_result
from ops.cli._store import reason_option, with_casino
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from schemas.fields import name as name_field
from service.casino import Casino
from service.clock import Instant, midnight
from service.domain.events.declaration import Who
from service.domain.events.house import (
    HouseEvent,
    SeedKeyRetired,
    StaffKeyIssued,
    StaffKeyRevoked,
    StaffRole,
    StaffTokensRevoked,
)
from service.domain.house.decide import Enact
from service.domain.house.timeline import Timeline
from service.recovery import keys as rotation
from service.recovery.new_store import new_staff_key
from service.validation import validated

_prepared_option = click.option(
    "--prepared",
    is_flag=True,
    help="Make no key: use the last in the secrets, which every process has been given.",
)


@click.group()
def keys() -> None:
    """Issue, list, rotate, revoke and retire keys."""


@keys.command("list")
@with_casino
@json_option
def list_keys(casino: Casino, as_json: bool) -> None:
    """Every key that the house's history names, and its status. No secret is shown."""
    listed = list(_every_key(casino.house.refresh(), casino.clock()))
    lines = [
        f"{key['kind']:<6} {key['role'] or '':<9} {key['status']:<9} {key['name']}"
        + "".join(f", {name} {key[name]}" for name in ("brand", "expires") if name in key)
        for key in listed
    ]
    print_result(as_json, "\n".join(lines), items=listed)


@keys.command()
@click.argument("name")
@with_casino
@click.option("--role", required=True, type=click.Choice([role.value for role in StaffRole]))
@click.option("--brand", metavar="ID", help="The one brand that the key sees.  [default: all]")
@click.option(
    "--expires",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DATE",
    help="The key is refused from the start of this UTC date.",
)
@json_option
def issue(
    casino: Casino, name: str, role: str, brand: str | None, expires: datetime | None, as_json: bool
) -> None:
    """Issue a staff key called NAME. It is shown this once, and only its hash is kept."""
    validated(Schema.from_dict({"name": name_field()})(), {"name": name})
    end = midnight(expires.date()) if expires else None
    if end and end <= casino.clock():
        raise click.BadParameter("It must be a date after today.", param_hint="--expires")
    key, issued = new_staff_key(name, StaffRole(role), brand, end)
    _enact(casino, issued)
    print_result(as_json, key, name=name, role=role, key=key, **_limits(issued))


@keys.command()
@click.argument("name")
@with_casino
@click.option(
    "--with-tokens/--keep-tokens",
    default=True,
    help="End the player tokens that the key issued, or keep them, as in a routine rotation.",
)
@reason_option(default="keys revoke")
@json_option
def revoke(casino: Casino, name: str, with_tokens: bool, reason: str, as_json: bool) -> None:
    """Revoke the staff key called NAME, and end the player tokens that it issued.

    Once this returns, no process accepts them. If the tokens were kept, run it again to end them.
    """
    key, tokens = StaffKeyRevoked(name, reason), StaffTokensRevoked(name, reason)
    if not with_tokens:
        _enact(casino, key)
        text = f"Revoked {name}. Any player tokens that it issued last until they expire."
    else:
        _enact(casino, *([tokens] if name in casino.house.current().revoked else [key, tokens]))
        text = f"Revoked {name}, and any player tokens that it issued."
    print_result(as_json, text, name=name, with_tokens=with_tokens)


@keys.command()
@click.argument("kind", type=click.Choice(["seed", "log", "token"]))
@with_casino
@_prepared_option
@click.option(
    "--lost",
    is_flag=True,
    help="No copy of the secrets has the log key. Auditors will see a gap in the chain of keys.",
)
@json_option
def rotate(casino: Casino, kind: str, prepared: bool, lost: bool, as_json: bool) -> None:
    """Bring a new seed key, log key or token secret into use.

    An old seed key still honours its commitments, and the first log key is still all that an
    auditor needs. A new token secret ends every player token.
    """
    vault, house, name = casino.vault, casino.house.current(), None
    if lost and kind != "log":
        raise click.UsageError("--lost is for the log key. For a seed key, see `keys retire`.")
    if kind == "seed":
        _enact(casino, added := rotation.next_seed_key(vault, house, prepared))
        name, text = added.key, f"Seed key {added.key} serves new hands."
    elif kind == "log":
        new_key = rotation.replace_lost_log_key if lost else rotation.next_log_key
        _enact(casino, rotated := new_key(vault, house, prepared))
        name, text = rotated.log_key, f"The log key is now {rotated.log_key}"
        if lost:
            DataFolder(casino.settings.data_dir).set_credential("log_key", name)
            text = f"No earlier log key vouches for the new one. Give it to every auditor: {name}"
        casino.checkpoints.sign()
    elif prepared:
        raise CouldNotRun("A prepared token secret needs no command. It serves once it is there.")
    else:
        rotation.change_token_secret(vault)
        time.sleep(vault.max_age)  # until every process has read it
        text = "Changed the token secret, which ends every token."
    print_result(as_json, text, kind=kind, name=name)


@keys.command()
@click.argument("key_id")
@with_casino
@click.option("--lost", is_flag=True, help="The key is gone, so the voids cannot show their seeds.")
@_prepared_option
@reason_option(default="keys retire")
@json_option
def retire(
    casino: Casino, key_id: str, lost: bool, prepared: bool, reason: str, as_json: bool
) -> None:
    """Retire the seed key KEY_ID, which has leaked or is lost. `all` is every seed key in use.

    Open hands under it are void, and its unused commitments are replaced. If it serves new hands,
    a successor is added first.
    """
    house = casino.house.current()
    in_use = [key for key in reversed(house.seed_keys) if key not in house.retired]
    for key in in_use if key_id == "all" else [key_id]:
        retired = SeedKeyRetired(key, lost, reason)
        _enact(casino, *rotation.retiring(casino.vault, casino.house.current(), retired, prepared))
    swept = casino.seed_retirement.run()
    done = (
        f"Retired {key_id}. Hands voided: {swept.voided}. Commitments replaced: {swept.replaced}."
    )
    left = f" Left to the workers: {len(swept.stuck)}." if swept.stuck else ""
    print_result(as_json, done + left, name=key_id, voided=swept.voided, replaced=swept.replaced)


def _enact(casino: Casino, *events: HouseEvent) -> None:
    casino.house.execute(Enact(events), Who.KEYS.value)
    casino.house.wait_until_known()


def _every_key(timeline: Timeline, now: Instant) -> Iterator[dict[str, str | None]]:
    house = timeline.latest
    for entry in timeline.entries:
        if isinstance(key := entry.record.data, StaffKeyIssued):
            status = "expired" if key.expires and key.expires <= now else "active"
            status = "revoked" if key.name in house.revoked else status
            item = {"kind": "staff", "name": key.name, "role": key.role, "status": status}
            yield {**item, **_limits(key)}
    for kind, names in ("seed", house.seed_keys), ("log", house.log_keys):
        for name in names:
            status = "active" if name == names[-1] else "replaced"
            if retirement := house.retired.get(name):
                status = "lost" if retirement.lost else "retired"
            yield {"kind": kind, "name": name, "role": None, "status": status}


def _limits(key: StaffKeyIssued) -> dict[str, str]:
    """The key's brand and expiry, if it has them."""
    return {name: value for name in ("brand", "expires") if (value := getattr(key, name))}
