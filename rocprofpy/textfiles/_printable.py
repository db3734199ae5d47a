"""Names as they are shown to people."""


def printable(text: str) -> str:
    """The text with its control characters escaped, so that a name cannot send commands to the terminal."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
