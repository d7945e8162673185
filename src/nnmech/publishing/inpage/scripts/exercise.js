// One exercise: its editor and its buttons.

class ExercisePanel extends Panel {
  constructor(root) {
    super(root);
    this.saved = new Saved(root.dataset);
    this.editor = new Editor(root.querySelector(".inpage-editor"));
    this.starter = this.editor.area.defaultValue;
    this.restore();
    const score = this.saved.score;
    if (score?.current) this.say(`Last check: ${scoreInWords(score)}.`, toneOf(score));
    onChangeElsewhere(() => this.restore());

    this.editor.area.addEventListener("input", () => this.edited());
    this.editor.area.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.check();
    });
    this.onClick("check", () => this.check());
    this.onClick("run", () => this.run());
    this.onClick("reset", () => this.reset());
    this.onClick("download", () => saveAs(`${this.saved.id}.py`, this.editor.text));
    this.onClick("indent", () => this.editor.shift(1));
    this.onClick("outdent", () => this.editor.shift(-1));
  }

  restore() {
    const code = this.saved.code ?? this.starter;
    if (code !== this.editor.text) this.outdate();
    this.editor.text = code;
  }

  edited() {
    this.saved.code = this.editor.text === this.starter ? null : this.editor.text;
    this.outdate();
    // Python loads while the reader types. If that fails, the next button tries again.
    if (!this.begun && !python.request) this.loadPython();
    this.begun = true;
  }

  // A score must not seem to be that of code which has changed since.
  outdate() {
    const { textContent, dataset } = this.part("status");
    if (dataset.tone) this.say(`Before your last change: ${textContent}`);
  }

  check() {
    return this.work("Checking…", async () => {
      const code = this.editor.text;
      const report = await python.ask({ check: this.saved.id, code });
      this.saved.keepScore(code, report);
      this.say(verdict(report), toneOf(report));
      if (code !== this.editor.text) this.outdate();
      this.part("result").append(...reportView(report));
    });
  }

  run() {
    return this.work("Running…", async () => {
      const output = element("pre", "output");
      Object.assign(output, { tabIndex: 0, role: "region", ariaLabel: "Output" });
      let frame;
      const show = (text) => {
        if (!output.isConnected) this.part("result").append(output);
        output.append(text);
        cancelAnimationFrame(frame);
        frame = requestAnimationFrame(() => (output.scrollTop = output.scrollHeight));
      };
      const request = { run: this.saved.id, code: this.editor.text };
      const { error, hint, doubt } = await python.ask(request, show);
      this.part("result").append(detailsView({ Hint: hint, Error: error }));
      if (doubt) this.say("It needs something that the page lacks. Download it to run on your own computer.");
      else if (error) this.say("It ended with an error.", "failed");
      else this.say(output.isConnected ? "It ran to its end." : "It ran to its end, and printed nothing.");
    });
  }

  reset() {
    if (this.editor.text === this.starter) return this.say("This is the starter already.");
    if (!confirm("Replace your answer with the starter? This cannot be undone.")) return;
    const done = "The starter is back.";
    if (this.busy) python.cancel(done);
    this.saved.forget();
    this.restore();
    this.part("result").replaceChildren();
    this.say(done);
  }
}

function toneOf({ points, possible }) {
  return points === possible ? "passed" : "failed";
}
