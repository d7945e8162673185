// Makes a textarea fit for Python. It stays a plain textarea for the keyboard and for a
// screen reader; a copy of its text behind it gives the colours and the line numbers.

const INDENT = "    ";
const KEYWORDS =
  "and as assert break class continue def del elif else except False finally for from " +
  "global if import in is lambda None nonlocal not or pass raise return True try while " +
  "with yield";
const TOKENS = new RegExp(
  [
    /(?<comment>#.*)/.source,
    /(?<string>"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\.|[^"\n])*"?|'(?:\\.|[^'\n])*'?)/.source,
    /(?<number>\b\d[\d_.]*(?:e[-+]?\d+)?)/.source,
    `(?<keyword>\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b)`,
    /(?<plain>\w+|\s+|[^])/.source,
  ].join("|"),
  "g",
);

class Editor {
  constructor(box) {
    this.area = box.querySelector("textarea");
    this.copy = box.querySelector("pre");
    // Tab passes through an editor that the reader has only just reached, or has left
    // with Esc.
    this.engaged = false;
    this.area.addEventListener("blur", () => (this.engaged = false));
    this.area.addEventListener("pointerdown", () => (this.engaged = true));
    this.area.addEventListener("keydown", (event) => this.onKey(event));
    // A phone's keyboard tells of Enter and Backspace only in this way.
    this.area.addEventListener("beforeinput", (event) => this.beforeInput(event));
    this.area.addEventListener("input", () => this.paint());
    box.classList.add("inpage-painted");
    this.paint();
  }

  get text() {
    return this.area.value;
  }

  set text(text) {
    if (text !== this.text) this.area.value = text;
    this.paint();
  }

  onKey(event) {
    if (event.key === "Escape") this.engaged = false;
    else if (event.key === "Tab") {
      const modified = event.ctrlKey || event.altKey || event.metaKey;
      if (this.engaged && !modified && this.tabIndents(event.shiftKey)) {
        event.preventDefault();
        this.shift(event.shiftKey ? -1 : 1);
      }
    } else if (event.key !== "Shift") this.engaged = true;
  }

  tabIndents(backwards) {
    const { lines, before } = this.selection();
    const applies = lines.includes("\n") || before.trim() === "";
    return applies && (!backwards || /^[ \t]/m.test(lines));
  }

  beforeInput(event) {
    const { start, end, before } = this.selection();
    if (!event.cancelable || this.replacing) return;
    if (event.inputType === "insertLineBreak") {
      event.preventDefault();
      const deeper = /^[^#]*:\s*(#.*)?$/.test(before) ? INDENT : "";
      this.replace(start, end, "\n" + before.match(/^[ \t]*/)[0] + deeper);
    } else if (event.inputType === "deleteContentBackward") {
      if (start !== end || !/^ +$/.test(before)) return;
      event.preventDefault();
      this.replace(start - (before.length % INDENT.length || INDENT.length), end, "");
    }
  }

  // Indents the selected lines by one level more (1) or less (-1).
  shift(direction) {
    const { start, end, first, lines } = this.selection();
    const shifted =
      direction > 0 ? lines.replace(/^/gm, INDENT) : lines.replace(/^( {1,4}|\t)/gm, "");
    if (shifted === lines) return;
    this.replace(first, first + lines.length, shifted);
    const caret = Math.max(first, start + shifted.length - lines.length);
    if (start === end) this.area.setSelectionRange(caret, caret);
    else this.area.setSelectionRange(first, first + shifted.length);
  }

  // The selection, the whole lines that it touches, and what is before it on its line.
  selection() {
    const { selectionStart: start, selectionEnd: end, value } = this.area;
    const first = value.slice(0, start).lastIndexOf("\n") + 1;
    const last = `${value}\n`.indexOf("\n", end > start ? end - 1 : end);
    return { start, end, first, lines: value.slice(first, last), before: value.slice(first, start) };
  }

  replace(start, end, text) {
    this.area.focus();
    this.area.setSelectionRange(start, end);
    // No newer way of changing the text lets Ctrl+Z undo it.
    this.replacing = true;
    document.execCommand(text ? "insertText" : "delete", false, text);
    this.replacing = false;
  }

  paint() {
    const lines = [element("div")];
    for (const { 0: text, groups } of this.text.matchAll(TOKENS)) {
      const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
      for (const [number, piece] of text.split("\n").entries()) {
        if (number > 0) lines.push(element("div"));
        lines.at(-1).append(kind === "plain" ? piece : element("span", kind, piece));
      }
    }
    this.copy.replaceChildren(...lines);
  }
}
