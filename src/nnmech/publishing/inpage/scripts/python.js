// The page's side of the web worker in which Python runs, one request at a time.

const SETTINGS = document.currentScript.dataset;
const FOLDER = new URL(".", document.currentScript.src);
const FROM_DISK = location.protocol === "file:";

// A request got no reply. The message is for the reader.
class NoReply extends Error {}
class Cancelled extends NoReply {}

class Python {
  worker = null;
  request = null;
  // Null unless it is being loaded: the bytes so far, and of how many.
  loading = null;
  onProgress = () => {};

  start() {
    if (this.worker || FROM_DISK) return;
    this.worker = new Worker(new URL(SETTINGS.worker, FOLDER), { type: "module" });
    this.worker.onmessage = ({ data }) => this.hear(data);
    this.worker.onerror = () => this.hear({ crashed: "its script did not load" });
    this.worker.postMessage({ start: { ...SETTINGS } });
    this.hear({ received: 0 });
  }

  // Promises the reply of nnmech.grading.browser.requests.
  ask(request, onPrint) {
    return new Promise((resolve, reject) => {
      if (FROM_DISK) throw new NoReply("First serve the book with python -m http.server, as said above.");
      if (this.request) throw new NoReply("Another exercise on this page is running. Stop it, or wait.");
      this.request = { resolve, reject, onPrint };
      this.start();
      this.worker.postMessage({ request });
    });
  }

  cancel(message = "Stopped.") {
    this.end(new Cancelled(message));
  }

  hear(news) {
    if ("received" in news) this.setLoading({ received: news.received, of: Number(SETTINGS.size) });
    else if ("ready" in news) this.setLoading(null);
    else if ("printed" in news) this.request.onPrint(news.printed);
    else if ("deadline" in news) this.watch(news.deadline);
    else if ("reply" in news) this.finish().resolve(news.reply);
    else if (this.loading) {
      const advice = "Check your connection and try again, or reload the page.";
      this.end(new NoReply(`Python could not be loaded: ${news.crashed}. ${advice}`));
    } else {
      const deep = /call stack|recursion/i.test(news.crashed);
      const advice = deep ? "Look for a function that keeps calling itself." : news.crashed;
      this.end(new NoReply(`Python broke down, and has been started afresh. ${advice}`));
    }
  }

  // Python interrupts an endless loop by itself, unless the loop catches that.
  watch(seconds) {
    clearTimeout(this.watchdog);
    const stopped = "It ran out of time, and had to be stopped. Look for a loop that never ends.";
    if (seconds) this.watchdog = setTimeout(() => this.end(new NoReply(stopped)), 1000 * seconds);
  }

  end(error) {
    const wasReady = !this.loading;
    this.worker.onmessage = this.worker.onerror = null;
    this.worker.terminate();
    this.worker = null;
    this.setLoading(null);
    this.finish()?.reject(error);
    if (wasReady) this.start();
  }

  finish() {
    const request = this.request;
    this.request = null;
    this.watch(null);
    return request;
  }

  setLoading(loading) {
    this.loading = loading;
    this.onProgress();
  }
}

const python = new Python();
