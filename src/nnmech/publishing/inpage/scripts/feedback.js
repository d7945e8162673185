// Shows what Python has said. Every text goes into the page as text, never as HTML.

const OUTCOMES = { passed: "Passed", failed: "Failed", fault: "Fault" };

function element(tag, kind, ...children) {
  const made = document.createElement(tag);
  if (kind) made.className = `inpage-${kind}`;
  made.append(...children);
  return made;
}

function figure(points) {
  return Number(points.toPrecision(6));
}

function scoreInWords({ points, possible, final }) {
  return `${figure(points)} of ${figure(possible)}${final ? "" : " (not final)"}`;
}

function verdict(report) {
  if (report.points === null) return "There is no score, because a check went wrong. Tell your instructor.";
  const score = `Score: ${scoreInWords(report)}.`;
  if (report.untouched) return `${score} Not started. ${report.checks[0].details.Hint}`;
  const failed = report.checks.filter((check) => check.outcome !== "passed").length;
  if (failed === 0) return `${score} Every check passes.`;
  return `${score} ${failed > 1 ? "Some checks fail" : "One check fails"}.`;
}

function reportView(report) {
  const checks = report.checks.map(({ outcome, title, details }) => {
    const mark = element("strong", "mark", OUTCOMES[outcome]);
    return element("li", outcome, mark, " ", withCode(title), detailsView(details));
  });
  const why = report.final ? [] : ["This score is not final: a local install may give another."];
  return [
    report.untouched ? "" : element("ol", "checks", ...checks),
    ...notesView([...why, ...report.doubts, ...report.notes]),
  ];
}

function detailsView(details) {
  const rows = Object.entries(details).filter(([, text]) => text);
  const cells = rows.flatMap(([label, text]) => [
    element("dt", "", label),
    label === "Hint" ? element("dd", "hint", withCode(text)) : element("dd", "", text),
  ]);
  return rows.length ? element("dl", "details", ...cells) : "";
}

function notesView(notes) {
  return notes.map((note) => element("p", "note", note));
}

// Sets what stands between backticks as code.
function withCode(text) {
  const pieces = text.split(/`([^`]+)`/);
  return element("span", "", ...pieces.map((one, n) => (n % 2 ? element("code", "", one) : one)));
}
