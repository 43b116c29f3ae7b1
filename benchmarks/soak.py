"""A steady mixed load on the production layout. Fails if memory or descriptors grow, or a reply is wrong.

python -m benchmarks.soak [--minutes 10] [--rate 10]
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from uuid import uuid4

from tests.harness import Script, Upstream, json_script, says, streamed, tool_call, whole
from tests.production.servers import METRICS_TOKEN, layout

SECRET = "private-musing"
WORDS = [f"word{number} " for number in range(20)]
ANSWER = "".join(WORDS)
TOOLS = [{"type": "function", "function": {"name": "lookup", "parameters": {"type": "object"}}}]
SAMPLE_SECONDS = 5
MAX_GROWTH = {"MB": 10, "descriptors": 15, "threads": 5}  # each moves a little with the requests in flight


def call_then_answer(body):
    if body["messages"][-1]["role"] == "tool":
        return whole(ANSWER)
    return whole("", "tool_calls", reasoning_content=SECRET, tool_calls=[tool_call("lookup", {}, id=uuid4().hex)])


SCRIPTS = {
    "good": says(f"<think>{SECRET} about Ann Lee</think>", *(part for word in WORDS for part in (word, 0.02))),
    "tools": call_then_answer,
    "failing": json_script({"error": {"message": "overloaded"}}, 500),
    "cut": streamed(f"<think>{SECRET}", finish=None),
    "garbage": Script([b"data: {" + SECRET.encode() + b"\n\n"]),
}


class Client:
    """Each of its acts returns whether the service did what it should."""

    def __init__(self, service, key):
        self.service, self.key = service, key

    def ask(self, model="good", **body):
        return self.service.call("POST", "/api/chat", {"model": model, **body}, self.key)

    def stream(self, model="good", **body):
        return self.service.stream("/api/chat", {"model": model, "message": "Hello", **body}, self.key)

    def conversation(self):
        first = self.stream().events()[-1][1]
        second = self.ask(message="And then?", conversation=first["conversation"]).json()
        path = f"/api/conversations/{first['conversation']}/messages"
        stored = self.service.call("GET", path, key=self.key).json()["results"]
        return second["message"]["content"] == ANSWER and [row["content"] for row in stored[1::2]] == [ANSWER] * 2

    def retained(self):
        return self.stream(retain_reasoning="brief").events()[-1][1]["reasoning_retained"]

    def openai(self):
        body = {"model": "good", "messages": [{"role": "user", "content": "Hello"}]}
        text = self.service.stream("/v1/chat/completions", body, self.key).text
        return text.endswith("[DONE]\n\n") and SECRET not in text

    def tool_loop(self):
        first = self.ask("tools", message="Look it up", tools=TOOLS).json()
        results = [{"tool_call_id": call["id"], "content": "42"} for call in first["message"]["tool_calls"]]
        second = self.ask("tools", tool_results=results, conversation=first["conversation"], tools=TOOLS)
        return second.json()["message"]["content"] == ANSWER

    def disconnect(self):
        reply = self.stream()
        seen = reply.until("word3")
        reply.close()
        return SECRET not in seen

    def provider_error(self):
        return self.ask("failing", message="Hello").status == 502

    def broken_stream(self):
        text = self.stream(random.choice(["cut", "garbage"])).text
        return '"error"' in text and SECRET not in text

    def bad_request(self):
        refused = [self.service.call("POST", "/api/chat", b"{", key).status for key in (self.key, uuid4().hex)]
        return refused == [400, 401]

    def probes(self):
        paths = ("/readyz", "/metrics", "/admin/login/")
        return all(self.service.call("GET", path, key=METRICS_TOKEN).status < 400 for path in paths)


ACTS = {
    Client.conversation: 5,
    Client.retained: 4,
    Client.openai: 4,
    Client.disconnect: 3,
    Client.tool_loop: 1,
    Client.provider_error: 1,
    Client.broken_stream: 1,
    Client.bad_request: 1,
    Client.probes: 0.5,
}


def measure(processes):
    return {
        "MB": sum(process.memory_info().rss for process in processes) / 1e6,
        "descriptors": sum(process.num_fds() for process in processes),
        "threads": sum(process.num_threads() for process in processes),
    }


def soak(running, seconds, rate):
    client = Client(running.service, running.service.run("createkey", "soak"))
    outcomes, samples, lock = Counter(), [], threading.Lock()

    def perform(act):
        try:
            outcome = "right" if act(client) else "wrong"
        except Exception as error:
            outcome = type(error).__name__
        with lock:
            outcomes[act.__name__, outcome] += 1

    start = time.monotonic()
    with ThreadPoolExecutor(64) as pool:
        for number, act in enumerate(random.Random(0).choices(list(ACTS), list(ACTS.values()), k=seconds * rate)):
            time.sleep(max(0, start + number / rate - time.monotonic()))
            pool.submit(perform, act)
            if number % (rate * SAMPLE_SECONDS) == 0:
                samples.append({part: measure(processes) for part, processes in running.processes().items()})
    return outcomes, samples


def report_growth(samples):
    """Prints the median of each tenth of the run, and returns what grew after the warm-up, which is the first three."""
    size, grown = len(samples) // 10, []
    for part in samples[0]:
        for unit, allowed in MAX_GROWTH.items():
            values = [sample[part][unit] for sample in samples]
            tenths = [median(values[size * tenth : size * (tenth + 1)]) for tenth in range(10)]
            print(f"{part:7}{unit:12}", *(f"{value:6.1f}" for value in tenths))
            if tenths[-1] - tenths[3] > allowed:
                grown.append(f"{part}: {unit} grew")
    return grown


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--rate", type=int, default=10, help="acts a second; an act is one to three requests")
    options = parser.parse_args()

    upstream = Upstream()
    for name, script in SCRIPTS.items():
        upstream.play(name, script)
    models = {name: upstream.model(name) for name in SCRIPTS}
    with tempfile.TemporaryDirectory() as folder, layout(Path(folder), models, VAULT_PURGE_EVERY="20") as running:
        running.service.run("policy", "brief", "--keep", "30s")
        outcomes, samples = soak(running, options.minutes * 60, options.rate)
        faults = report_growth(samples)
        time.sleep(2)  # for the last disconnects to be saved
        if locked := running.postgres.value("SELECT count(*) FROM chat_conversation WHERE busy_turn IS NOT NULL"):
            faults.append(f"{locked} conversations are locked")
        if SECRET.encode() in running.service.written():
            faults.append("reasoning is in the log or the home folder")
        print("ledger:", dict(running.postgres.rows("SELECT finish_reason, count(*) FROM chat_turn GROUP BY 1")))
        print("records left by the purge:", running.postgres.value("SELECT count(*) FROM reasoning_vault_record"))
    for (act, outcome), count in sorted(outcomes.items()):
        print(f"{count:7,} {act}: {outcome}")
        if outcome != "right":
            faults.append(f"{act}: {outcome}")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
