"""Credentials, as the client and the server both find them. No message here shows a token."""

import os
import re
from pathlib import Path
from typing import Any

from fastsep.core.errors import AccessDenied


def read_tokens(file: Path | None, token: str | None = None) -> list[str]:
    """The given token; else those in the file, one a line; else the one in FASTSEP_TOKEN."""
    if token is not None:
        source, text = "the token argument", token
    elif file is not None:
        source, text = str(file), read_credential(file).decode("utf-8-sig", "replace")
    elif "FASTSEP_TOKEN" in os.environ:
        source, text = "FASTSEP_TOKEN", os.environ["FASTSEP_TOKEN"]
    else:
        return []
    tokens = [line.strip() for line in text.splitlines() if line.strip()]
    if not tokens:
        raise AccessDenied(f"{source} holds no token")
    if not all(re.fullmatch(r"[!-~]{1,4096}", each) for each in tokens):
        raise AccessDenied(
            f"{source} holds something that is no token: a token is one line of up to 4,096 "
            "ASCII letters, digits and punctuation marks, without spaces"
        )
    return tokens


def setting(variable: str, given: Any = None) -> Any:
    """The value that is given, or else that of the environment variable, or else None.

    An empty value is an error. It is what a missing secret or a misspelt shell variable gives, and
    treating it as "not set" would silently turn a protection off.
    """
    value = os.environ.get(variable) if given is None else given
    if isinstance(value, str) and not value.strip():
        argument = variable.removeprefix("FASTSEP_").lower()
        source = variable if given is None else f"the {argument} argument"
        raise AccessDenied(f"{source} is empty; give it a value, or leave it unset")
    return value


def read_credential(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise AccessDenied(f"cannot read {file}: {error.strerror}") from None
