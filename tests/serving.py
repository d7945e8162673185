"""A folder as a static site on this computer, as `python -m http.server` gives it."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

#: For `evaluate`: puts a request to one web worker, which serves every exercise.
ASK = """request => new Promise((resolve, reject) => {
  if (!window.worker) {
    const script = document.querySelector("script[data-worker]");
    const address = new URL(script.dataset.worker, script.src);
    window.worker = new Worker(address, {type: "module"});
    worker.postMessage({start: {...script.dataset}});
  }
  worker.onmessage = ({data}) => {
    if (data.reply) resolve(data.reply);
    if (data.crashed) reject(new Error(data.crashed));
  };
  worker.postMessage({request});
})"""


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if any(part in self.path for part in self.server.withheld):
            self.send_error(404)
        else:
            super().do_GET()

    def log_request(self, code="-", size="-"):
        self.server.log.append((self.path, code))

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.log = []  #: The path and the status of each request.
        self.withheld = []  #: Parts of paths that are answered with "not found".

    def handle_error(self, *_):
        """A browser may drop a download."""


@contextmanager
def serve(folder):
    with Server(folder) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
