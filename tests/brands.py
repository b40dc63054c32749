"""Brands for a World in euros, with currencies of 0, 2 and 8 decimals between them."""

from service.domain.brands import Brand, BrandCurrency
from service.domain.house.decide import ApplyBrands
from service.settings import name_for
from tests.seamless import SeamlessAccount
from tests.world import Api, ok

STAKES = (15, 30, 150, 1500)
UK = Brand(
    id="uk",
    name="Tower UK",
    time_zone="Europe/London",
    currencies={"GBP": BrandCurrency(2, STAKES)},
)
MT = Brand(
    id="mt",
    name="Tower Malta",
    time_zone="Europe/Malta",
    currencies={
        "EUR": BrandCurrency(2, STAKES),
        "JPY": BrandCurrency(0, STAKES),
        "BTC": BrandCurrency(8, (*STAKES, 15 * 10**10)),
    },
)


def with_brands(world, *brands):
    """By default UK and MT, which have no rules. They share the world's wallet, if it has one."""
    world.casino.house.execute(ApplyBrands(brands := brands or (UK, MT)), "system:brands")
    if hasattr(world, "wallet"):
        join_wallet(world, world.wallet, *(brand.id for brand in brands))
    return world


def join_wallet(world, wallet, *brands):
    world.settings.brand_wallet_secrets.update(dict.fromkeys(brands, wallet.secret))
    world.casino.shared.change({name_for(brand, "wallet_url"): wallet.url for brand in brands})


class BrandAccount(SeamlessAccount):
    """A player of the brand that their id starts with. `launch` is more for the session."""

    def __init__(self, world, player_id="uk:42", **launch):
        self.launch = {"brand": player_id.partition(":")[0]} | launch
        super().__init__(world, player_id)

    def renew_token(self, session=None, **launch):
        body = {"player": self.id, "session": session or f"sitting-{self.id}"}
        answer = self.world.operator.post("/v1/sessions", **body | self.launch | launch)
        self.token = ok(answer)["token"]
        self.api = Api(self.world.app, self.token)
