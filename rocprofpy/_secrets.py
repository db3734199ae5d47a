"""Masks the tokens, keys and passwords in a command line, for whatever is made for sharing."""

import re
from collections.abc import Sequence

MASK = "***"

# A name is split into its words: --hf-token, HF_TOKEN and hfToken all end in "token".
_WORD_OF_A_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ALWAYS_SECRET = re.compile(r"pass(w|phrase|code)|secret|credential|apikey|^(ps?wd?|creds|authorization)$")
# These also name counts and settings, as in --max-tokens 512 and --sort-key 2.
_SECRET_UNLESS_PLAIN = re.compile(
    r".*(token|key)s?|pass|auth|bearer|pat|jwt|hft|cookies?|sig|signature|sas|otp|webhook"
)
_PLAIN_VALUE = re.compile(r"-?[0-9.]{1,7}(e[0-9]|[km]|(,[0-9]{1,7})*)|true|false|none", re.IGNORECASE)
_ABOUT_A_SECRET = frozenset({"file", "path", "dir", "size", "len", "length", "count", "type", "dim", "heads"})

_OPTION = re.compile(r"--?[A-Za-z][\w.-]*")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_.]+")  # as in `mpiexec -genv NAME VALUE`
_TAKE_A_NAME_ALONE = ("-x", "-e", "--env")
_TAKE_A_PASSWORD_AS_P = frozenset({"sshpass", "mysql", "login"})
_NEXT_OPTION = re.compile(r"--[A-Za-z][\w.-]*(=.*)?|-[A-Za-z]|--", re.DOTALL)
_WHOLE_ASSIGNMENT = re.compile(r"([\w.+-]+)=(.*)", re.DOTALL)
_TAKES_A_SCRIPT = re.compile(r"-[a-z]*c|--wrap|--command")
# Within a word: a shell script, JSON, a URL's query or a header.
_NAME_IN_TEXT = re.compile(
    r"""(?<![\w.-])(?:([\w.-]+)(?:\\?["']?\]?[ \t]*[=:][ \t]*|>)"""
    r"""|(--?[\w.-]+)(?:[ \t]+|\\?["']?,[ \t]*)(?!\\?["']?--)"""
    r"""|([A-Z][A-Z0-9_]+)\\?["'],[ \t]*)"""
)
_START_OF_A_VALUE = re.compile(r"[^\s;,]{1,32}")
_VALUE_IN_TEXT = re.compile(
    r"""(?i:bearer |basic |token )?(?:\[[^][]*\]|\$\([^()]*\)|"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;])+"""
    r"""(?:[ \t]+(?=[\w-]*[0-9])\w[\w-]{15,}(?!\S))*"""
)
# Each has one group, for what stands before the secret.
_SECRETS_BY_PLACE = [
    re.compile(pattern)
    for pattern in (
        r"(://[^\s/:@]*:)(?![0-9]*/)(?:[^\s/]+|[^\s@:]+)(?=@)",
        r"(https?://)[^\s/@:]+(?=@)",
        r"((?<![^\s=])[\w.-]+:)[^\s/@]{1,256}(?=@(?!sha256:))",
        r"((?<!\S)(?:-u ?|--(?:proxy-)?user[ =])[^\s:]+:)\S+",
        r"""((?i:\bcookie): )[^"'\n]+""",
        r"(\blogin[ \t]+(?:--relogin[ \t]+)?)(?=[\w-]*[0-9])\w[\w-]{15,}",
        r"(\b(?:sshpass|mysql|login)\b[^\n;&|]{0,200}?[ \t]-p[ \t]*)[^\s;]+",
    )
]
# Shapes that their issuers chose so that a leak can be spotted.
_KNOWN_TOKEN = re.compile(
    r"(?<![\w-])(?:hf_[A-Za-z0-9]{30,}|(?:gh[pousr]_|github_pat_|glpat-|sk-|xox[abprs]-|nvapi-|wandb_v1_)[\w-]{20,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*)|(?<=hooks\.slack\.com/)[\w/]+"
)
_RANDOM_WORD = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])\w[\w-]{15,}")


def masked(command: Sequence[str]) -> list[str]:
    """A command with MASK for each secret: a value whose name says that it is one, or a well-known shape."""
    words: list[str] = []
    earlier, previous, awaits_password = "", "", False
    for word in command:
        is_name = _OPTION.fullmatch(previous) or (
            _VARIABLE.fullmatch(previous) and earlier not in _TAKE_A_NAME_ALONE
        )
        is_value = is_name and not _NEXT_OPTION.fullmatch(word)
        # As in `--api-key ONE TWO` and `wandb login KEY`.
        is_bare_key = words[-1:] in ([MASK], ["login"], ["--relogin"]) and _RANDOM_WORD.fullmatch(word)
        assignment = None if _TAKES_A_SCRIPT.fullmatch(previous) else _WHOLE_ASSIGNMENT.fullmatch(word)
        if (is_value and _is_secret(previous, word)) or is_bare_key:
            words.append(MASK)
        elif awaits_password and (previous == "-p" or (word.startswith("-p") and word != "-p")):
            words.append(MASK if previous == "-p" else f"-p{MASK}")
            awaits_password = False
        elif assignment and _is_secret(*assignment.groups()):
            words.append(f"{assignment[1]}={MASK}")
        elif previous in ("-u", "--user", "--proxy-user") and ":" in word:
            words.append(f"{word.partition(':')[0]}:{MASK}")
        else:
            words.append(_masked_text(word))
        awaits_password |= word.rpartition("/")[2] in _TAKE_A_PASSWORD_AS_P
        earlier, previous = previous, word
    return words


def _is_secret(name: str, value: str) -> bool:
    words = [word.lower() for word in _WORD_OF_A_NAME.findall(name)]
    if not value or not words or words[-1] in _ABOUT_A_SECRET:
        return False
    if any(map(_ALWAYS_SECRET.search, words)):
        return True
    return any(map(_SECRET_UNLESS_PLAIN.fullmatch, words)) and not _PLAIN_VALUE.fullmatch(value)


def _masked_text(text: str) -> str:
    text = _KNOWN_TOKEN.sub(MASK, text)
    for pattern in _SECRETS_BY_PLACE:
        text = pattern.sub(rf"\1{MASK}", text)
    pieces, done = [], 0
    for found in _NAME_IN_TEXT.finditer(text):
        name = found[1] or found[2] or found[3]
        # The value is matched last, since matching every one would take quadratic time.
        if found.start() >= done and _is_secret(name, MASK):
            start = _START_OF_A_VALUE.match(text, found.end())
            is_secret = _is_secret(name, (start and start[0].rstrip("})")) or MASK)
            if is_secret and (value := _VALUE_IN_TEXT.match(text, found.end())):
                pieces += [text[done : value.start()], MASK]
                done = value.end()
    return "".join(pieces) + text[done:]
