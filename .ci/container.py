"""Carry out the Dockerfile with no container engine, and ask its server every sort of question.

A new folder stands for /app, and the system's Python for the base image. The build runs as root,
and the server as the Dockerfile's user, who can read that folder and cannot write to it.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from string import Template
from typing import Any

CHECKOUT = Path(__file__).parents[1]
CLIENT = """
import sys
import fastsep as fs

with fs.connect(sys.argv[1]) as client:
    g = client.put(fs.Graph([("U", "X"), ("U", "Y"), ("X", "M"), ("M", "Y")]))
    assert fs.batch.is_separated(g, "X", "Y", [["M"], ["M", "U"]]).tolist() == [False, True]
    assert fs.find_adjustment_set(g, "X", "Y") == {"U"}
    assert fs.find_frontdoor_set(g, "X", "Y") == {"M"}
    assert len(list(fs.open_paths(g, "X", "Y"))) == 2
"""
# An older processor, as numba is told of one.
OLDER = {"NUMBA_CPU_FEATURES": "+cx16,+popcnt,+sahf,+sse3,+sse4.1,+sse4.2,+ssse3"}


def build(app: Path) -> dict[str, Any]:
    """Gives the arguments of `Popen` that start the image."""
    environment = os.environ | {"PATH": "/usr/bin:/bin"}
    environment.pop("PYTHONPATH", None)
    image: dict[str, Any] = {"cwd": app, "env": environment, "extra_groups": []}
    for line in (CHECKOUT / "Dockerfile").read_text().replace("/app", str(app)).splitlines():
        match line.split():
            case ["ENV", *settings]:
                pairs = (Template(each).substitute(environment).split("=") for each in settings)
                environment.update(pairs)  # type: ignore[arg-type]
            case ["COPY", source, target] if (CHECKOUT / source).is_dir():
                shutil.copytree(CHECKOUT / source, app / target)
            case ["COPY", *files, target]:
                (app / target).mkdir(exist_ok=True)
                for file in files:
                    shutil.copy(CHECKOUT / file, app / target)
            case ["RUN", *_]:
                subprocess.run(line.removeprefix("RUN"), shell=True, check=True, **image)
            case ["USER", ids]:
                image["user"], image["group"] = map(int, ids.split(":"))
            case ["ENTRYPOINT", *_]:
                image["args"] = json.loads(line.removeprefix("ENTRYPOINT"))
            case ["#" | "FROM" | "WORKDIR" | "EXPOSE", *_]:
                pass
            case _:
                sys.exit(f"cannot carry out {line!r}")
    return image


def check(image: dict[str, Any], variables: dict[str, str]) -> None:
    """A server that compiled anything would log that it cannot keep it."""
    here = {"FASTSEP_LISTEN_HOST": "127.0.0.1", "FASTSEP_LISTEN_PORT": "0", "HOME": "/nonexistent"}
    image = image | {"env": image["env"] | here | variables, "text": True}
    with subprocess.Popen(**image, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            address = server.stdout.readline().rpartition(" ")[2].strip()
            client = subprocess.run(**image | {"args": ["python", "-c", CLIENT, address]})
        finally:
            server.terminate()
        log = server.communicate()[1]
    levels = {json.loads(line)["level"] if line[0] == "{" else line for line in log.splitlines()}
    if client.returncode or server.returncode or levels != {"info"}:
        sys.exit(f"the server failed, or had to compile:\n{log}")


def main() -> None:
    if os.getuid():
        sys.exit("Only root can start a server as another user.")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        image = build(Path(folder))
        writable = subprocess.check_output(**image | {"args": ["find", "kernels", "-writable"]})
        if not image["user"] or writable:
            sys.exit(f"the server's user can write compiled code: {writable.decode()}")
        check(image, {})
        check(image, OLDER)
    print("The Dockerfile's server answers, from a cache that it cannot write.")


if __name__ == "__main__":
    main()
