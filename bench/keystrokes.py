"""Times the language server, from a keystroke to its diagnostic."""

import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import IO


def send(pipe: IO[bytes], message: dict[str, object]) -> None:
    body = json.dumps(message).encode()
    pipe.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    pipe.flush()


def wait_for(pipe: IO[bytes], text: str) -> None:
    while True:
        length = int(pipe.readline().split(b":")[1])
        if text.encode() in pipe.read(length + len(b"\r\n")):
            return


def keystroke_seconds(binary: str, root: Path, operator: str) -> float:
    """The median, without the first, which waits for the scan."""
    document = {"uri": (root / operator).as_uri(), "version": 1, "languageId": "yaml"}
    text, times = (root / operator).read_text(), []
    with subprocess.Popen([binary, "--lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        send(server.stdin, {"id": 1, "method": "initialize", "params": {"rootUri": root.as_uri()}})
        send(
            server.stdin,
            {"method": "textDocument/didOpen", "params": {"textDocument": document | {"text": text}}},
        )
        for count in range(10, 40):
            changes = [{"text": text.replace("replicaCount: 2", f"replicaCount: {count}")}]
            params = {"textDocument": document, "contentChanges": changes}
            start = time.perf_counter()
            send(server.stdin, {"method": "textDocument/didChange", "params": params})
            wait_for(server.stdout, f"will not get replicas: {count}")
            times.append(time.perf_counter() - start)
    return statistics.median(times[1:])
