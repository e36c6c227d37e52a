"""Runs that wait, and runs that work."""

import time
import uuid
from collections.abc import Mapping, Sequence

import seed
from context import Bench
from figures import Figures, check, mib, rate, wait_for
from gateway import Install, Node

WAITING: list[dict[str, object]] = [
    {"id": "wait", "type": "wait", "duration": "1d", "next": "tag"},
    {"id": "tag", "type": "add_tags", "tags": ["Waited"]},
]
# Short and with a send, since a long chain of quick steps would share one commit and flatter the figure.
WORKING: list[dict[str, object]] = [
    {"id": "tag", "type": "add_tags", "tags": ["Greeted"], "next": "test"},
    {"id": "test", "type": "condition", "if": {"is": "tagged", "tag": "Greeted"}, "then": "send"},
    {"id": "send", "type": "send_message", "text": "Oi, {{contact.name}}!", "next": "note"},
    {"id": "note", "type": "set_field", "field": "plan", "value": "trial"},
]


def publish(install: Install, node: Node, key: str, nodes: Sequence[Mapping[str, object]]) -> uuid.UUID:
    [sandbox] = install.query("SELECT id FROM catalog WHERE key = 'sandbox'")
    definition = {
        "title": f"Starts with {nodes[0]['id']}",
        "channel": {"type": "whatsapp", "connection_id": str(uuid.UUID(bytes=sandbox))},
        "trigger": {"event": "manual"},
        "graph": {"start": nodes[0]["id"], "nodes": nodes},
    }
    workflow = uuid.UUID(node.api(key, "POST", "/v1/workflows", definition)["id"])
    node.api(key, "POST", f"/v1/workflows/{workflow}/publish", {})
    return workflow


def runs(bench: Bench) -> Figures:
    asleep, due, install = bench.count(100_000), bench.count(1500), bench.install()
    with install.serve() as node:
        key = install.api_key("workflows:read,workflows:write,workflows:publish")
        waiting, working = publish(install, node, key, WAITING), publish(install, node, key, WORKING)

    seed.waiting_runs(install, waiting, asleep)
    with install.serve() as node:
        time.sleep(1)
        share, memory = node.processor_share(bench.seconds), node.peak_memory()
    check(install.count("runs WHERE status = 'waiting'") == asleep, "a run woke before its time")
    yield f"Processor with {asleep:,} runs waiting, as a share of one core", f"{share:.2%}"
    yield f"Peak memory with {asleep:,} runs waiting", mib(memory)

    seed.due_runs(install, working, "tag", due)
    with install.serve() as node:
        wait_for("the runs to end", lambda: install.count("runs WHERE ended_at IS NOT NULL") == due)
        memory = node.peak_memory()
    steps = install.query("SELECT created_at FROM run_steps WHERE outcome = 'done'")
    check(len(steps) == due * len(WORKING), f"{due} runs of {len(WORKING)} steps took {len(steps)} with success")
    yield "Steps beside them: tag, condition, send, set a field", rate(len(steps) * 1000 / (max(steps) - min(steps)))
    yield "Peak memory while they run", mib(memory)
