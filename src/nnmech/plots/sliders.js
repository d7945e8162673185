for (const figure of document.querySelectorAll(".nnmech-sliders[data-frames]")) {
  const { paths, frames } = JSON.parse(figure.dataset.frames);
  delete figure.dataset.frames; // A later figure's script must not set this one up again.
  const inputs = [...figure.querySelectorAll("input")];
  const show = () => {
    let frame = 0;
    for (const input of inputs) {
      const names = JSON.parse(input.dataset.names);
      frame = frame * names.length + input.valueAsNumber;
      input.previousElementSibling.textContent = names[input.value];
      input.setAttribute("aria-valuetext", names[input.value]);
    }
    const [sentence, shapes] = frames[frame];
    figure.querySelector("output").textContent = sentence;
    figure.querySelectorAll("path").forEach((path, line) => {
      path.setAttribute("d", paths[shapes[line]]);
    });
  };
  for (const input of inputs) {
    input.disabled = false;
    input.addEventListener("input", show);
  }
  show();
}
