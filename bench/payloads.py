"""Requests as bytes, built and signed before the clock starts."""

import hmac
import json
import random
import uuid
from collections.abc import Iterable, Mapping

from gateway import DISPATCH_TOKEN, HOST, SECRET

TEXT = "Boa tarde! Preciso remarcar o retorno da semana que vem. Vocês têm algum horário na quinta de manhã?"


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


# About 700 bytes once the delivery id, the contact's id and its phone are filled in.
EVENT = compact(
    {
        "event": "message.received",
        "timestamp": "2026-01-15T12:00:00.000Z",
        "company_id": str(uuid.uuid4()),
        "delivery_id": "%s",
        "data": {
            "message_id": str(uuid.uuid4()),
            "type": "text",
            "content": TEXT,
            "media_url": None,
            "direction": "inbound",
            "sender_type": "contact",
            "status": "received",
            "contact": {"id": "%s", "phone": "%s", "name": "Marina Prado", "source_platform": "whatsapp"},
            "connection": {"id": str(uuid.uuid4()), "type": "whatsapp", "name": "Atendimento"},
        },
    }
)
LEAD = compact({"contact": {"name": "%s", "phone": "%s", "plan": "annual", "email": "lead@example.com"}})


def phone(number: int) -> str:
    return f"551198{number:07d}"


def post(path: str, header: str, body: bytes) -> bytes:
    head = f"POST /api/webhooks/{path} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"
    return f"{head}{header}Content-Length: {len(body)}\r\n\r\n".encode() + body


def signed(path: str, header: str, text: str) -> bytes:
    body = text.encode()
    return post(path, f"{header}: sha256={hmac.digest(SECRET.encode(), body, 'sha256').hex()}\r\n", body)


def events(source: str, count: int) -> dict[bytes, bytes]:
    """Events by their delivery id, each about one of a million people."""
    made = {}
    for _ in range(count):
        delivery_id, person = str(uuid.uuid4()), random.randrange(1_000_000)
        body = EVENT % (delivery_id, uuid.UUID(int=person), phone(person))
        made[delivery_id.encode()] = signed(f"receive/{source}", "X-Prosalab-Signature", body)
    return made


def lead(slug: str, number: int, name: str = "Marina Prado") -> bytes:
    return post(f"incoming/{slug}", f"X-Prosalab-Secret: {SECRET}\r\n", (LEAD % (name, phone(number))).encode())


def dispatch(number: int) -> bytes:
    body = compact({"phone_number": phone(number), "variables": ["Marina", "quinta às 9h"]})
    return post(f"template-dispatch/{DISPATCH_TOKEN}", "", body.encode())


def channel_post(senders: Iterable[int], content: Mapping[str, object]) -> bytes:
    """One of Meta's bodies, with a message from each sender."""

    def change(number: int) -> object:
        message = {"from": phone(number), "id": f"wamid.{uuid.uuid4().hex}", **content}
        value = {
            "messaging_product": "whatsapp",
            "metadata": {"phone_number_id": "2"},
            "contacts": [{"wa_id": phone(number), "profile": {"name": "Marina Prado"}}],
            "messages": [message],
        }
        return {"field": "messages", "value": value}

    body = {"object": "whatsapp_business_account", "entry": [{"id": "1", "changes": list(map(change, senders))}]}
    return signed("channel/meta", "X-Hub-Signature-256", compact(body))
