import pytest

from service.store.database.engines.postgresql import read_url


@pytest.mark.parametrize(
    ("hosts", "looked_up"),
    [
        ("straße.example,db_2", "xn--strae-oqa.example,db_2"),
        ("[::1]:5432", "::1"),
        ("%2Frun%2FGrüße", "/run/Grüße"),
    ],
)
def test_a_host_is_looked_up_by_idna_2008(hosts, looked_up):
    assert read_url(f"postgresql://{hosts}/tower")["host"] == looked_up
