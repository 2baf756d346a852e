"""Bearer tokens, as the client and the server both find them. No message here shows one."""

import os
import re
from pathlib import Path

from fastsep.core.errors import AccessDenied


def read_tokens(file: Path | None, token: str | None = None) -> list[str]:
    """The given token; else those in the file, one a line; else the one in FASTSEP_TOKEN."""
    if token is not None:
        source, text = "the token argument", token
    elif file is not None:
        source, text = str(file), read_credential(file).decode("utf-8-sig", "replace")
    elif text := os.environ.get("FASTSEP_TOKEN", ""):
        source = "FASTSEP_TOKEN"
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


def read_credential(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise AccessDenied(f"cannot read {file}: {error.strerror}") from None
