"""Meta's updates, and the media that they announce."""

import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import payloads
from context import Bench
from figures import Figures, check, mib, ms, percentile, wait_for
from gateway import HOST
from traffic import Traffic

STEADY = 200
BODIES = 3
CHUNK = bytes(100_000)


def updates(bench: Bench) -> Figures:
    size, singles = bench.count(1000), round(STEADY * bench.seconds)
    text = {"type": "text", "timestamp": str(int(time.time())), "text": {"body": payloads.TEXT}}
    bodies = [payloads.channel_post(range(index * size, (index + 1) * size), text) for index in range(BODIES)]
    posts = [payloads.channel_post([BODIES * size + index], text) for index in range(singles)]
    install = bench.install()
    with Traffic() as traffic, install.serve() as node:
        latencies = traffic.send([node], posts, b"", per_second=STEADY).latencies
        check(install.count("messages") == singles, "an update made no message")
        for rank in 50, 99:
            yield f"One message from a new contact at {STEADY}/s, p{rank}", ms(percentile(latencies, rank))
        seconds = [traffic.send([node], [body], b"").seconds for body in bodies]
        check(install.count("messages") == singles + BODIES * size, "an update of a large body made no message")
        yield f"A body of {size:,} messages from new contacts, median of {BODIES}", ms(statistics.median(seconds))
        yield "Peak memory", mib(node.peak_memory())


@contextmanager
def graph_api(chunks: int) -> Iterator[int]:
    """Stands in for Meta: any media id leads to one file. Gives its port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            link = payloads.compact({"url": f"http://{HOST}:{server.server_port}/file"}).encode()
            parts = [CHUNK] * chunks if self.path == "/file" else [link]
            self.send_response_only(200)
            self.send_header("Content-Length", str(sum(map(len, parts))))
            self.end_headers()
            self.wfile.writelines(parts)

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def document(bench: Bench) -> Figures:
    chunks = bench.count(1000, least=10)
    size, install = chunks * len(CHUNK), bench.install()
    file = {"id": "7", "mime_type": "application/pdf", "filename": "exames.pdf"}
    post = payloads.channel_post([0], {"type": "document", "timestamp": str(int(time.time())), "document": file})
    with graph_api(chunks) as port, Traffic() as traffic, install.serve(meta_port=port) as node:
        began = traffic.send([node], [post], b"").due[0]
        wait_for("the document to be stored", lambda: install.count("media WHERE size IS NOT NULL") == 1)
        seconds = time.monotonic() - began
        sizes = [path.stat().st_size for path in (install.folder / "data/media").rglob("*") if path.is_file()]
        check(sizes == [size], f"a document of {size} bytes left files of {sizes}")
        yield f"A received document of {size / 1e6:.0f} MB, until it is stored", f"{seconds:.1f} s"
        yield "Peak memory", mib(node.peak_memory())
