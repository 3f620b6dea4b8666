"""The error by which the harness refuses its input, and messages that show no password."""

import os
import re
from urllib.parse import quote, unquote

HIDDEN = "***"
SECRET_VARIABLES = ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")
IN_ANY_ADDRESS = re.compile(r"(://[^\s/:@]*:)\S+(?=@)")
AFTER_USER = re.compile(r"^(?:[\w+.-]+://)?+(?:[^:/]*:(.*)|([^/]*))@", re.DOTALL)  # With no colon, the user is a token.
IN_QUERY = re.compile(r"(?:password|passwd|pwd|token|secret)=([^&;]+)", re.IGNORECASE)


class ConfigError(ValueError):
    """The experiment cannot start as configured."""


def without_passwords(message: object) -> str:
    """The message with the tracking store's secrets hidden, and the password of any other address."""
    text = str(message)
    for secret in sorted(_secrets(), key=len, reverse=True):
        text = re.sub(re.escape(secret), HIDDEN, text, flags=re.IGNORECASE)
    return IN_ANY_ADDRESS.sub(rf"\1{HIDDEN}", text)


def _secrets() -> set[str]:
    """Libraries quote a secret as given, decoded, encoded, or in the pieces into which they have cut the address."""
    address = os.environ.get("MLFLOW_TRACKING_URI", "")
    given = [os.environ.get(name, "") for name in SECRET_VARIABLES]
    given += [password or token for password, token in AFTER_USER.findall(address)]
    given += IN_QUERY.findall(address) + IN_QUERY.findall(unquote(address))
    forms = {form for secret in given for form in (secret, unquote(secret), quote(unquote(secret), safe=""))}
    return (forms | {piece for secret in given for piece in re.split(r"[/?#@:\[\]\\\s]", secret)}) - {""}
