// The reader's answers and scores, in the browser's storage. They are kept by the
// exercise's id alone, so that a new build of the book finds them.

const PREFIX = "nnmech.";
// What the storage has refused, which lasts as long as this page is open.
const unsaved = new Map();

function recall(key) {
  if (unsaved.has(key)) return unsaved.get(key);
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

// A value of null removes the entry.
function remember(key, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
  for (const notice of document.querySelectorAll(".inpage [data-part=unsaved]")) {
    notice.hidden = unsaved.size === 0;
  }
}

addEventListener("beforeunload", (event) => {
  if ([...unsaved.keys()].some((key) => key.startsWith("answer."))) event.preventDefault();
});

// Calls `update` when another tab may have changed what is saved.
function onChangeElsewhere(update) {
  addEventListener("storage", update);
  addEventListener("pageshow", (event) => event.persisted && update());
}

class Saved {
  // `version` stands for the exercise's checks as they now are.
  constructor({ exercise, version }) {
    this.id = exercise;
    this.version = version;
  }

  // Null until the reader has changed the starter.
  get code() {
    return recall(`answer.${this.id}`);
  }

  set code(code) {
    remember(`answer.${this.id}`, code);
  }

  // Null, or the last score and whether it still holds.
  get score() {
    const score = recall(`score.${this.id}`);
    if (!score || this.code === null) return null;
    return { ...score, current: score.code === this.code && score.version === this.version };
  }

  keepScore(code, { points, possible, final }) {
    const score = { code, version: this.version, points, possible, final };
    remember(`score.${this.id}`, points === null ? null : score);
  }

  forget() {
    this.code = null;
    remember(`score.${this.id}`, null);
  }
}
