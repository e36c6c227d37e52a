"""The sender and the webhook's receiving end: bare sockets in one loop, so that they leave the processor to the
gateway and share one clock."""

import math
import re
import select
import socket
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

from figures import Failure, check
from gateway import HOST, Node

CONNECTIONS = 64
PATIENCE = 30
LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
DELIVERY_ID = re.compile(rb"\r\nx-prosalab-delivery: *(\S+)", re.IGNORECASE)
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"


class Peer:
    """A connection on which one HTTP message at a time arrives."""

    def __init__(self, link: socket.socket, on_message: Callable[["Peer", bytes], None]) -> None:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.link = link
        self.on_message = on_message
        self.received = b""

    def read(self) -> bool:
        """False once the other end has closed."""
        chunk = self.link.recv(65536)
        self.received += chunk
        end = self.received.find(b"\r\n\r\n")
        if end >= 0:
            length = LENGTH.search(self.received, 0, end)
            if len(self.received) >= end + 4 + (int(length[1]) if length else 0):
                message, self.received = self.received, b""
                self.on_message(self, message)
        return bool(chunk)


@dataclass
class Sent:
    """When each request was due and when it was answered, in the order given."""

    due: list[float] = field(default_factory=list)
    answered: list[float] = field(default_factory=list)

    @property
    def count(self) -> int:
        return len(self.due)

    @property
    def seconds(self) -> float:
        return max(self.answered) - self.due[0]

    @property
    def rate(self) -> float:
        return self.count / self.seconds

    @property
    def latencies(self) -> list[float]:
        return [answered - due for due, answered in zip(self.due, self.answered, strict=True)]


class Traffic:
    def __init__(self) -> None:
        self.listener = socket.create_server((HOST, 0))
        self.sink_port: int = self.listener.getsockname()[1]
        self.poller = select.epoll()
        self.poller.register(self.listener, select.EPOLLIN)
        self.peers: dict[int, Peer] = {}
        self.delivered: dict[bytes, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for peer in list(self.peers.values()):
            self._drop(peer)
        self.listener.close()
        self.poller.close()

    def send(
        self,
        nodes: Sequence[Node],
        requests: Sequence[bytes],
        expect: bytes,
        seconds: float = math.inf,
        per_second: float | None = None,
    ) -> Sent:
        """Sends until the requests or the seconds run out. Each answer must be a 200 that holds `expect`.

        With `per_second` each request has its moment, and any wait for a free connection counts as latency.
        """
        sent, flying = Sent(), dict[Peer, int]()

        def on_answer(peer: Peer, answer: bytes) -> None:
            if not answer.startswith(b"HTTP/1.1 200") or expect not in answer:
                raise Failure(f"expected a 200 with {expect!r}, got {answer[9:12].decode()} {answer[-300:]!r}")
            sent.answered[flying.pop(peer)] = time.monotonic()
            free.append(peer)

        addresses = [(HOST, nodes[index % len(nodes)].port) for index in range(min(CONNECTIONS, len(requests)))]
        free = deque(self._add(socket.create_connection(address), on_answer) for address in addresses)
        began = time.monotonic()
        while True:
            now, index = time.monotonic(), sent.count
            due = began + index / per_second if per_second else now
            has_more = index < len(requests) and now - began < seconds
            if has_more and free and due <= now:
                peer = free.popleft()
                flying[peer] = index
                sent.due.append(due)
                sent.answered.append(math.nan)
                peer.link.sendall(requests[index])
            elif has_more and free:
                self._turn(due - now)
            elif flying:
                check(self._turn(PATIENCE), f"{len(flying)} requests got no answer")
            else:
                break
        for peer in free:
            self._drop(peer)
        return sent

    def arrivals(self, delivery_ids: Sequence[bytes]) -> list[float]:
        """Waits for each of these events to reach the sink, and tells when it did."""
        for delivery_id in delivery_ids:
            while delivery_id not in self.delivered:
                if not self._turn(PATIENCE):
                    missing = sum(each not in self.delivered for each in delivery_ids)
                    raise Failure(f"{missing} of {len(delivery_ids)} acknowledged events were not delivered")
        return [self.delivered[delivery_id] for delivery_id in delivery_ids]

    def _turn(self, timeout: float) -> bool:
        """False when nothing happened in that time."""
        ready = self.poller.poll(timeout)
        for descriptor, _ in ready:
            peer = self.peers.get(descriptor)
            if peer is None:
                self._add(self.listener.accept()[0], self._on_delivery)
            elif not peer.read():
                check(peer.on_message == self._on_delivery, "the gateway closed a sender's connection")
                self._drop(peer)
        return bool(ready)

    def _on_delivery(self, peer: Peer, request: bytes) -> None:
        self.delivered.setdefault(DELIVERY_ID.findall(request)[0], time.monotonic())
        peer.link.sendall(OK)

    def _add(self, link: socket.socket, on_message: Callable[[Peer, bytes], None]) -> Peer:
        self.poller.register(link, select.EPOLLIN)
        peer = self.peers[link.fileno()] = Peer(link, on_message)
        return peer

    def _drop(self, peer: Peer) -> None:
        del self.peers[peer.link.fileno()]
        peer.link.close()
