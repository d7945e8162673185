// Mends what the theme and docutils leave unclear to a screen reader.
document.addEventListener("DOMContentLoaded", () => {
  for (const arrow of document.querySelectorAll("nav details > summary")) {
    const title = arrow.closest("li").querySelector("a").textContent;
    arrow.setAttribute("aria-label", `Pages under ${title}`);
  }
  for (const reference of document.querySelectorAll("[role=doc-biblioentry]")) {
    reference.setAttribute("role", "listitem");
  }
});

const siteRoot = new URL(document.documentElement.dataset.content_root, location.href);

// Shells and IPython would expand some characters that an address may hold as they are,
// and Markdown would end a link at a bracket.
const plainAddress = (url) =>
  url.href.replace(/[$!'()`{}]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);

// Called by the script that stands beside each download; see publishing/downloads.py.
function saveDownload(name, base64) {
  let content = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  if (name.endsWith(".ipynb")) {
    // Away from the site, its links and its install cell need the site's address.
    const relative = /(\]\(|%pip install --quiet \\")\.\.\//g;
    const text = new TextDecoder().decode(content);
    content = text.replace(relative, (_, before) => before + plainAddress(siteRoot));
  }
  const file = new Blob([content], { type: "application/octet-stream" });
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

function setUpDownloads() {
  for (const link of document.querySelectorAll("a.file[download]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const script = document.createElement("script");
      script.src = `${link.href}.js`;
      // After a new build the file may be gone. The browser then says so.
      script.onerror = () => location.assign(link.href);
      document.head.append(script);
    });
  }
}

function fillInInstallCommands() {
  for (const install of document.querySelectorAll(".install-command")) {
    const wheel = plainAddress(new URL(install.querySelector("a.file").href));
    const command = install.querySelector("pre");
    const [prompt, ...words] = command.textContent.trim().split(" ");
    const filled = words.map((word) => (word.endsWith(".whl") ? `"${wheel}"` : word));
    const sign = Object.assign(document.createElement("span"), { className: "gp" });
    sign.textContent = `${prompt} `;
    command.replaceChildren(sign, filled.join(" "));
    install.classList.add("with-address");
  }
}

// On a phone, a figure is enlarged in place and scrolls sideways, so its sliders stay.
function setUpEnlarging() {
  for (const image of document.querySelectorAll("article .cell_output img")) {
    const picture = Object.assign(document.createElement("div"), { className: "picture" });
    image.replaceWith(picture);
    picture.append(image);
  }
  for (const picture of document.querySelectorAll("article figure .picture")) {
    const button = document.createElement("button");
    Object.assign(button, { className: "enlarge", textContent: "Enlarge" });
    const toggle = (across) => {
      const enlarged = picture.classList.toggle("enlarged");
      button.textContent = enlarged ? "Fit to the page" : "Enlarge";
      picture.tabIndex = enlarged ? 0 : -1; // For scrolling with the arrow keys.
      picture.scrollLeft = across * picture.scrollWidth - picture.clientWidth / 2;
    };
    button.addEventListener("click", () => toggle(0));
    picture.addEventListener("click", ({ clientX }) => {
      const { left, width } = picture.getBoundingClientRect();
      if (button.offsetParent) toggle((clientX - left) / width);
    });
    picture.after(button);
  }
}

// A link within the page loads nothing, so the theme's drawers would stay over it.
function closeDrawersOnLinks() {
  for (const drawer of document.querySelectorAll("dialog[id$=sidebar-modal]")) {
    drawer.addEventListener("click", ({ target }) => {
      if (target.closest("a[href]")) drawer.close();
    });
  }
}

// A search result names the words that it found: page.html?mark=word#section.
function markFoundWords() {
  const words = new URLSearchParams(location.search).getAll("mark").filter(Boolean);
  const target = document.querySelector(":target");
  if (!words.length || !target) return;
  const pieces = [];
  let text = "";
  for (const part of [target, target.matches("dt") && target.nextElementSibling]) {
    const walker = part && document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
    for (let node; walker && (node = walker.nextNode()); ) {
      if (node.parentElement.closest("script, style, .math, textarea")) continue;
      pieces.push({ node, start: text.length });
      text += node.data;
    }
  }
  const choices = words.map((word) => {
    const escaped = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/ /g, "\\s+");
    const whole = `(?<![\\p{L}\\d]|\\d\\.)${escaped}(?![\\p{L}\\d]|\\.\\d)`;
    return /\p{Script=Han}/u.test(word) ? escaped : whole;
  });
  const ranges = [...text.matchAll(new RegExp(choices.join("|"), "giu"))].map((found) => {
    const [range, end] = [new Range(), found.index + found[0].length];
    const first = pieces.findLast(({ start }) => start <= found.index);
    const last = pieces.findLast(({ start }) => start < end);
    range.setStart(first.node, found.index - first.start);
    range.setEnd(last.node, end - last.start);
    return range;
  });
  if (!ranges.length) return;
  const holder = (range) => range.startContainer.parentElement;
  const folded = (range) => holder(range).closest("details:not([open]) > :not(summary)");
  const shown = ranges.find((range) => !folded(range)) ?? ranges[0];
  while (folded(shown)) folded(shown).parentElement.open = true;
  CSS.highlights.set("found", new Highlight(...ranges));
  if (performance.getEntriesByType("navigation")[0].type !== "navigate") return;
  target.scrollIntoView({ behavior: "instant" });
  if (shown.getBoundingClientRect().bottom > innerHeight) {
    const top = shown.getBoundingClientRect().top - innerHeight / 2;
    scrollBy({ top, behavior: "instant" });
  }
}

document.addEventListener("DOMContentLoaded", () => {
  setUpDownloads();
  fillInInstallCommands();
  setUpEnlarging();
  closeDrawersOnLinks();
});
// Pictures and maths move the text until they are in place.
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  markFoundWords();
});
