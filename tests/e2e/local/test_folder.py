from ops.local.folder import DataFolder


def test_secrets_that_every_user_could_read_are_closed_to_them(tmp_path):
    (secrets := tmp_path / "secrets.json").touch()
    secrets.chmod(0o644)
    DataFolder(tmp_path).keep_from_others()
    assert secrets.stat().st_mode & 0o777 == 0o640
