import random

import pytest

from service.domain.odds.control_limit import Volume, control_limit

AT = "2026-12-25T09:00:00.000Z"


def coin_tosses(hands, stake=15):
    """Half the hands pay double, so the return is 100% and its deviation is one stake."""
    won = hands // 2
    squares = stake * stake
    return Volume(
        hands,
        hands * stake,
        won * 2 * stake,
        hands * squares,
        won * 4 * squares,
        won * 2 * squares,
        stake,
    )


def test_volumes_add_up_to_the_volume_of_all_their_hands():
    both = Volume.of_hand(15, 40, AT) + Volume() + Volume.of_hand(30, 0, "2026-01-01")
    assert both == Volume(2, 45, 40, 15 * 15 + 30 * 30, 1600, 600, 30, AT)


@pytest.mark.parametrize(("hands", "limit"), [(100, 1.74), (10_000, 1.063), (1_000_000, 1.0061)])
def test_the_limit_closes_on_the_ceiling_as_the_volume_grows(hands, limit):
    assert control_limit(coin_tosses(hands), 1) - 1 == pytest.approx(limit - 1, rel=0.02)


def test_the_limit_is_the_same_in_any_currency():
    in_gold, in_dust = (control_limit(coin_tosses(10_000, stake), 1) for stake in (1, 10**12))
    assert in_dust == pytest.approx(in_gold, abs=0.001)


def test_one_huge_jackpot_is_within_the_limit():
    volume = coin_tosses(100) + Volume.of_hand(1500, 160_000, AT)
    assert volume.payouts / volume.stakes < control_limit(volume, 1)


def test_a_fair_game_that_is_watched_after_every_hand_seldom_passes_the_limit():
    """One wager and a false alarm chance of a fifth make the promise small enough to measure."""
    chance = random.Random(1)

    def ever_passes():
        volume, stake = Volume(), 15
        for _ in range(200):
            payout = stake * chance.choices([0, 1, 3], [2, 2, 1])[0]
            volume += Volume.of_hand(stake, payout, AT)
            if volume.payouts > control_limit(volume, 1, 0.2, [1 / 400]) * volume.stakes:
                return True
            stake = 15 if payout else min(2 * stake, 120)
        return False

    assert 0 < sum(ever_passes() for _ in range(300)) < 300 / 5
