"""Peak memory of a run in which every case has a picture: python benchmarks/pictures.py [CASES]

Each picture is a distinct JPEG of about 500 KB that floats in the workbook. A loopback server is the model
and the judge. Linux only.
"""

import io
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing import get_context
from pathlib import Path

VERDICT = json.dumps({"rules": [{"id": "I1", "reason": "It does.", "quote": "Noise", "present": True}]})
PICTURE_BYTES = 500_000
with_picture: list[bool] = []


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        with_picture.append(len(request) > PICTURE_BYTES)
        content = VERDICT if b"# Answer to check" in request else "Noise."
        choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
        body = json.dumps({"choices": [choice]}).encode()
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        self.wfile.write(head.encode() + body)


def make_bank(path: Path, cases: int) -> None:
    from openpyxl import Workbook
    from openpyxl.drawing.image import Image as Floating
    from PIL import Image

    noise = Image.frombytes("RGB", (1000, 840), random.Random(1).randbytes(1000 * 840 * 3))
    noise.save(stream := io.BytesIO(), "JPEG")
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.append(["id", "question", "image", "expected"])
    for number in range(cases):
        sheet.append([f"P{number}", "What is this?", None, "Noise"])
        sheet.add_image(Floating(io.BytesIO(stream.getvalue() + b"%d" % number)), f"C{number + 2}")
    book.save(path)


def main(cases: int) -> None:
    with tempfile.TemporaryDirectory() as folder, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        bank = Path(folder, "bank.xlsx")
        # In a process of its own, since a child's peak memory starts at its parent's.
        maker = get_context("spawn").Process(target=make_bank, args=(bank, cases))
        maker.start()
        maker.join()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, size = f"http://127.0.0.1:{server.server_port}/v1", bank.stat().st_size
        flags = ["--model", "openai/m", "--api-base", url, "--judge", "openai/j", "--judge-api-base", url]
        run = subprocess.Popen(
            [sys.executable, "-m", "casebook", "run", bank, *flags], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(run.pid, 0)
        server.shutdown()
    print(
        f"{cases:,} cases, {size / 1e6:.0f} MB: exit code {os.waitstatus_to_exitcode(status)}, "
        f"{sum(with_picture):,} of {len(with_picture):,} requests with a picture, "
        f"{usage.ru_maxrss / 1024:.0f} MiB at the peak, {usage.ru_utime + usage.ru_stime:.1f} s of CPU"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
