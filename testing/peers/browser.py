"""Headless Chromium, driven over the pipe of its DevTools protocol."""

import base64
import contextlib
import json
import os
import select
import subprocess
import tempfile

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--no-first-run",
    "--no-proxy-server",
    # The browser reaches nothing, and a page's attempt still shows as a request.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    # CI runs as root, for whom Chromium has no sandbox.
    "--no-sandbox",
]
PATIENCE = 120


class Tab:
    def __init__(self, commands, answers):
        self.commands, self.answers = commands, answers
        self.unread, self.sent, self.events, self.session = b"", 0, [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], PATIENCE)[0], "Chromium does not answer"
            data = os.read(self.answers, 1 << 20)
            assert data, "Chromium has ended"
            self.unread += data
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.sent += 1
        self.commands.write(
            json.dumps({"id": self.sent, "method": method, "params": parameters, **self.session}) + "\0"
        )
        self.commands.flush()
        while (message := self.receive()).get("id") != self.sent:
            pass
        assert "error" not in message, message
        return message["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, file, width=1280, height=900, scheme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=file.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def run(self, script):
        """The value of the script, once the page has dealt with it and drawn a frame."""
        settled = "value => new Promise(done => setTimeout(() => requestAnimationFrame(() => done(value))))"
        expression = f"Promise.resolve({script}).then({settled})"
        answer = self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def requests(self):
        urls = [each["request"]["url"] for each in self.seen("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]

    def complaints(self):
        """All that reached the console, a breach of the page's policy included."""
        return self.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


@contextlib.contextmanager
def chromium(program):
    its_input, commands = os.pipe()
    answers, its_output = os.pipe()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, open(commands, "w") as writer:
        # The protocol's pipes must be descriptors 3 and 4.
        process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *FLAGS, f"--user-data-dir={home}"],
            stdin=its_input,
            stdout=its_output,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "HOME": home, "TMPDIR": home},
        )
        os.close(its_input)
        os.close(its_output)
        try:
            yield Tab(writer, answers)
        finally:
            process.terminate()
            process.wait()
            os.close(answers)
