from service.domain.game.cards import HERO


def read_cards(text):
    """The cards of a tower written as `5/34/3H2`."""
    return tuple(HERO if letter == "H" else int(letter) for letter in text if letter != "/")
