"""An account has one brand and one currency, for ever."""

import pytest

from tests.brands import BrandAccount, with_brands
from tests.seamless import seamless_world


@pytest.fixture
def world(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock) as world:
        yield with_brands(world)


def test_an_account_keeps_the_brand_and_currency_that_it_opened_with(world):
    player = BrandAccount(world, "mt:7", currency="BTC").state
    assert (player.brand, player.currency, player.decimals) == ("mt", "BTC", 8)
