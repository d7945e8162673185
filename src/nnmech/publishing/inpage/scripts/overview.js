// The list of all exercises: the scores, the zip to hand in, and loading files back.

class OverviewPanel extends Panel {
  constructor(root) {
    super(root);
    this.rows = [...root.querySelectorAll("tr[data-exercise]")].map((row) => ({
      saved: new Saved(row.dataset),
      possible: Number(row.dataset.possible),
      title: row.querySelector("a").textContent,
      cell: row.querySelector("[data-part=score]"),
    }));
    this.showScores();
    onChangeElsewhere(() => this.showScores());

    const [name, files] = [this.part("name"), this.part("files")];
    name.value = recall("name") ?? "";
    name.addEventListener("input", () => remember("name", name.value));
    files.addEventListener("change", () => {
      this.load([...files.files]);
      files.value = ""; // Or the same file could not be chosen again.
    });
    this.onClick("choose", () => this.busy || files.click());
    this.onClick("download", () => this.download());
    this.onClick("check", () => this.checkAll());
  }

  get answered() {
    return this.rows.filter(({ saved }) => saved.code !== null);
  }

  showScores() {
    const total = { points: 0, possible: 0, final: true };
    for (const { saved, possible, cell } of this.rows) {
      const score = saved.score;
      if (saved.code === null) cell.textContent = "Not started";
      else if (!score) cell.textContent = "Not checked";
      else if (!score.current) cell.textContent = `Check again (was ${scoreInWords(score)})`;
      else cell.textContent = scoreInWords(score);
      cell.dataset.tone = score?.current ? toneOf(score) : saved.code === null ? "idle" : "";
      total.possible += possible;
      total.points += score?.current ? score.points : 0;
      total.final &&= saved.code === null || Boolean(score?.current && score.final);
    }
    this.part("total").textContent = scoreInWords(total);
  }

  download() {
    const answered = this.answered;
    if (!answered.length) return this.say("There is nothing to download: you have started no exercise.");
    // Only what every system allows in a file's name, and what `nnmech grade` does not pass over.
    const name = this.part("name").value.replace(/[^\p{L}\p{M}\p{N}'-]+/gu, " ").trim();
    // With both folders, the zip is one student's, whether it is graded alone or in a class.
    const folder = `answers/${name || "student"}`;
    const file = `${name || "answers"}.zip`;
    saveAs(file, zip(answered.map(({ saved }) => [`${folder}/${saved.id}.py`, saved.code])));
    this.say(`${file} holds ${counted(answered)}.`);
  }

  load(files) {
    return this.work("Reading the files…", async () => {
      const load = await Promise.all(files.map(async (file) => [file.name, await base64(file)]));
      const { answers, notes } = await python.ask({ load });
      this.part("result").append(...notesView(notes));
      let found = this.rows.filter(({ saved }) => saved.id in answers);
      const clashes = found.filter(({ saved }) => ![null, answers[saved.id]].includes(saved.code));
      const titles = clashes.map(({ title }) => title).join("\n");
      if (clashes.length && !confirm(`Replace your saved answers to these exercises?\n\n${titles}`)) {
        found = found.filter((row) => !clashes.includes(row));
      }
      for (const { saved } of found) saved.code = answers[saved.id];
      this.showScores();
      this.say(`Loaded ${counted(found)}.`);
    });
  }

  checkAll() {
    const answered = this.answered;
    if (!answered.length) return this.say("There is nothing to check: you have started no exercise.");
    return this.work(`Checking ${counted(answered)}…`, async () => {
      for (const { saved, title, cell } of answered) {
        const code = saved.code;
        cell.textContent = "Checking…";
        try {
          saved.keepScore(code, await python.ask({ check: saved.id, code }));
        } catch (error) {
          // Python has started afresh unless it cannot be loaded at all.
          if (error instanceof Cancelled || !python.worker) throw error;
          this.part("result").append(...notesView([`${title}: ${error.message}`]));
        } finally {
          this.showScores();
        }
      }
      this.say(`Total: ${this.part("total").textContent}.`);
    });
  }
}

function counted(answers) {
  return `${answers.length || "no"} ${answers.length === 1 ? "answer" : "answers"}`;
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new NoReply(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}
