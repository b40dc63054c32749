from service.log.mac import Mac

SECRET = bytes(range(32))
MAC = Mac(SECRET, "snapshot")


def test_a_wrapped_message_opens_in_another_process():
    assert Mac(SECRET, "snapshot").unwrap(MAC.wrap(b"13", "ada"), "ada") == b"13"


def test_nothing_opens_that_was_changed_moved_or_made_with_another_key():
    wrapped = MAC.wrap(b"13", "ada")
    attempts = [
        MAC.unwrap(wrapped + b"0", "ada"),
        MAC.unwrap(wrapped, "bob"),
        MAC.unwrap(MAC.tag(b"13", "ada") + b"a13", "ad"),
        Mac(SECRET, "event").unwrap(wrapped, "ada"),
        Mac(bytes(32), "snapshot").unwrap(wrapped, "ada"),
        MAC.unwrap(b"13", "ada"),
        MAC.unwrap(None),
    ]
    assert attempts == [None] * 7
