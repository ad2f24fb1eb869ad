"""Start Ollama, ask it things, and print what came: python -m tests.models.ollama_visit PROGRAM FOLDER"""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import msgspec

from casebook import Workspace
from casebook.errors import Fault
from casebook.models.model import ModelSpec
from casebook.prompts import Media, Message, Prompt, Sampling
from tests.models.calls import ask, question
from tests.support.model_server import ModelServer

FRUGAL = {"num_thread": 1}


def asked(prompt, limit=4, model="ollama/smol", stream=False, **parameters):
    spec = ModelSpec(model, model, stream=stream, parameters=FRUGAL | parameters)
    try:
        reply = ask(spec, prompt, Sampling(0, limit), timeout=250)
    except Fault as fault:
        return {"fault": str(fault)}
    return {"text": reply.text, **msgspec.structs.asdict(reply.usage)}


def starter_answers(folder):
    subprocess.run([sys.executable, "-m", "casebook", "init", folder], check=True, capture_output=True)
    with (folder / "casebook.toml").open("a") as settings:
        settings.write('\n[models."ollama/smol"]\nparameters = {num_thread = 1}\n')
    with ModelServer() as judge:
        report = Workspace(folder).run(
            model="ollama/smol",
            judge="openai/j",
            judge_api_base=judge.url,
            suite="prose",
            max_tokens=4,
            temperature=0,
        )
    return [row["answer"] or "" for row in report.rows()]


def visit(folder):
    short, long = question("What is the capital of France?"), question("word " * 300 + "Who are you?")
    story = question("Write a long story about a dragon.")
    picture = Prompt((Message("user", "What is this?", media=(Media("a.png", "image/png", b"PNG", "1"),)),))
    return {
        "whole": asked(short),
        "streamed": asked(short, stream=True),
        "picture": asked(picture),
        "unknown model": asked(short, model="ollama/absent"),
        "long prompt in a fixed context": asked(long, num_ctx=256),
        "long reply in a fixed context": asked(story, limit=200, num_ctx=32),
        "starter": starter_answers(folder / "starter"),
        "long prompt": asked(long),
    }


def wait_for_server():
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", 11434)) == 0:
                return
        time.sleep(0.1)


if __name__ == "__main__":
    program, folder = sys.argv[1], Path(sys.argv[2])
    os.environ.pop("OLLAMA_API_BASE", None)
    own = {"HOME": str(folder), "PATH": os.defpath, "OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": "256"}
    (folder / "Modelfile").write_text(f"FROM {folder / 'weights'}\n")
    with subprocess.Popen([program, "serve"], env=own, stdout=sys.stderr) as server:
        try:
            wait_for_server()
            subprocess.run([program, "create", "smol"], env=own, cwd=folder, check=True, capture_output=True)
            print(json.dumps(visit(folder)))
        finally:
            server.terminate()
