"""Any run of commands, legal or not, through two processes, against a model that only counts."""

import json

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from service.api.app import create_app
from service.domain.player.evolve import replay
from service.domain.player.state import Player
from tests.world import Api, StoppedClock, World, ok

TABLES = st.sampled_from(["ruby", "diamond-high", "tavern"])
AMOUNTS = st.sampled_from([1, 100, 700, 2000])


class Casino(RuleBasedStateMachine):
    def __init__(self, connection, folder):
        super().__init__()
        self.world = World(connection, folder, StoppedClock())
        self.ada = self.world.seat()
        self.apps = [self.world.app, create_app(self.world.another_process())]
        self.gold, self.references, self.said = 5000, set(), []
        self.player = self.ada.now

    def send(self, path, role="operator", **body):
        """The result, if the command was accepted. The two processes take turns."""
        self.apps.reverse()
        api = Api(self.apps[0], self.world.credentials[role])
        answer, seq = api.post(self.ada.path + path, **body), self.player["seq"]
        self.said.append(answer.text)
        self.player = self.ada.now
        assert answer.status_code in (200, 201, 409, 422)
        if answer.status_code >= 400 or "Idempotent-Replayed" in answer.headers:
            assert self.player["seq"] == seq
            return None
        hand = answer.json["hand"]
        if hand and hand["status"] == "settled":
            self.gold += hand["payout"] - hand["stake"]
        return answer.json

    @rule(sign=st.sampled_from([1, -1]), amount=AMOUNTS, reference=st.sampled_from("abcd"))
    def transfer(self, sign, amount, reference):
        path = "/deposits" if sign > 0 else "/withdrawals"
        if self.send(path, amount=amount, reference=reference):
            assert reference not in self.references
            self.references.add(reference)
            self.gold += sign * amount

    @rule(amount=st.sampled_from([-9000, -5, 5]))
    def adjust(self, amount):
        reference = str(self.player["seq"])
        if self.send("/adjustments", "ops", amount=amount, reference=reference, reason="test"):
            self.gold += amount

    @rule(table=TABLES, amount=AMOUNTS, leave_first=st.booleans())
    def buy_in(self, table, amount, leave_first):
        if leave_first:
            self.send("/leave")
        self.send("/buy-ins", table=table, amount=amount)

    @rule(stake=st.sampled_from([15, 100, 300, 1500]), seed=st.sampled_from(["a", "é:1"]))
    def bet(self, stake, seed):
        commitment = self.player["commitment"] or "0" * 64
        self.send("/hands", stake=stake, client_seed=seed, commitment=commitment)

    @rule(
        moves=st.lists(st.sampled_from(["deal", "deal", "deal", "cash-out", "stale"]), max_size=7)
    )
    def move(self, moves):
        for move in moves:
            hand = self.player["hand"] or {"number": 0, "rows": []}
            row = len(hand["rows"]) + 1 + (move == "deal")
            if hand["number"]:
                self.send(f"/hands/{hand['number']}/{move.replace('stale', 'deal')}", row=row)

    @precondition(lambda self: self.player["hands_played"])
    @rule()
    def every_settled_hand_verifies(self):
        self.world.run_workers()
        for hand in ok(self.ada.get("/hands"))["items"]:
            assert hand["verification"] == ("pending" if hand["status"] == "open" else "verified")

    @invariant()
    def gold_is_conserved(self):
        player = self.player
        in_play = player["hand"]["stake"] if player["hand"] else 0
        assert player["purse"] + player["stack"] + in_play == self.gold
        assert min(player["purse"], player["stack"]) >= 0

    @invariant()
    def the_snapshot_equals_a_full_replay(self):
        casino = self.world.casino
        assert casino.players.get("ada")[0] == replay(
            Player("ada"), casino.log.follow("player:ada")
        )

    @invariant()
    def no_secret_is_in_an_event_a_snapshot_or_an_answer(self):
        snapshots = self.world.casino.log.keys("player:ada").snapshots
        stored = [*self.world.whole_log(), *self.world.connection.call("HVALS", snapshots)]
        seen = b"".join(stored) + json.dumps([self.said, self.player]).encode()
        assert self.ada.server_seed().encode() not in seen
        assert self.world.casino.vault.load().seed_keys[0].hex().encode() not in seen
        if hand := self.player["hand"]:
            spent = any(row["gate_at"] is not None for row in hand["rows"])
            assert (hand["gate"] is not None) == spent

    def teardown(self):
        self.world.close()


def test_any_run_of_commands_keeps_the_invariants(new_connection, tmp_path_factory):
    run_state_machine_as_test(
        lambda: Casino(new_connection(), tmp_path_factory.mktemp("data")),
        settings=settings(max_examples=12, stateful_step_count=25),
    )
