// What an exercise and the list of all exercises share: buttons, a line of status that a
// screen reader announces, and the progress of loading Python.

class Panel {
  busy = false;

  constructor(root) {
    this.root = root;
    this.onClick("stop", () => python.cancel());
    if (FROM_DISK) this.explainServing();
  }

  part(name) {
    return this.root.querySelector(`[data-part=${name}]`);
  }

  onClick(name, action) {
    this.part(name).addEventListener("click", action);
  }

  say(text, tone = "") {
    this.part("status").textContent = text;
    this.part("status").dataset.tone = tone;
  }

  // Does a job that needs Python, unless one is under way.
  async work(doing, job) {
    if (this.busy) return;
    const pressed = document.activeElement;
    this.setBusy(true);
    this.say(doing);
    this.part("result").replaceChildren();
    try {
      if (!python.request) this.loadPython();
      await job();
    } catch (error) {
      this.say(error.message, error instanceof Cancelled ? "" : "failed");
      if (!(error instanceof NoReply)) throw error;
    } finally {
      if (document.activeElement === this.part("stop")) pressed.focus();
      this.setBusy(false);
    }
  }

  setBusy(busy) {
    this.busy = busy;
    this.part("stop").hidden = !busy;
    // A button that was really disabled would lose the keyboard's focus.
    for (const button of this.root.querySelectorAll("[data-needs-python]")) {
      button.setAttribute("aria-disabled", busy);
    }
  }

  // Starts Python if need be, and makes this the panel that shows its progress.
  loadPython() {
    for (const line of document.querySelectorAll(".inpage [data-part=loading]")) line.hidden = true;
    python.onProgress = () => this.showProgress();
    python.start();
    this.showProgress();
  }

  showProgress() {
    const line = this.part("loading");
    line.hidden = !python.loading;
    if (line.hidden) return;
    const { received, of } = python.loading;
    const megabytes = (bytes) => (bytes / 1e6).toFixed(0);
    const [bar, words] = line.children;
    if (received < of) bar.value = received / of;
    else bar.removeAttribute("value");
    words.textContent =
      received < of ? `Loading Python: ${megabytes(received)} of ${megabytes(of)} MB` : "Starting Python";
  }

  explainServing() {
    const book = new URL("../..", FOLDER).pathname;
    // On Windows the path begins /C:/.
    this.part("folder").textContent = decodeURIComponent(book).replace(/^\/(?=\w:)/, "");
    const section = this.root.closest("section").id;
    this.part("served").href += `${location.pathname.slice(book.length)}#${section}`;
    this.part("from-disk").hidden = false;
  }
}

function saveAs(name, content) {
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
}
