from ops.example.app import create_app
from service.wallet.signing import new_secret


def test_the_example_gives_its_money_away_on_loopback_alone(tmp_path):
    client = create_app(data_dir=str(tmp_path), secret=new_secret()).test_client()
    answers = [
        client.post("/players", data={"name": "Ada"}, environ_base={"REMOTE_ADDR": caller})
        for caller in ("127.0.0.1", "192.0.2.1")
    ]
    assert [answer.status_code for answer in answers] == [200, 403]
