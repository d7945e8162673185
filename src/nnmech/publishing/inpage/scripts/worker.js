// The web worker. It loads Python, and hands each request to nnmech.grading.browser.

const TYPES = { wasm: "application/wasm", zip: "application/zip" };
const plainFetch = self.fetch.bind(self);
let received = 0;

// Takes the place of fetch, so that Pyodide's own downloads show in the progress too.
async function download(address) {
  // A file's name changes with its contents, so a copy in the cache is never too old.
  let response = await plainFetch(address, { cache: "force-cache" });
  if (!response.ok) response = await plainFetch(address, { cache: "reload" });
  if (!response.ok) throw new Error(`the site has no ${String(address).split("/").pop()}`);
  const type = TYPES[String(address).split(".").pop()];
  if (!type) return response;
  const counter = new TransformStream({
    transform(chunk, stream) {
      postMessage({ received: (received += chunk.length) });
      stream.enqueue(chunk);
    },
  });
  // Pyodide waits for ever if a download of its own breaks off.
  response.body.pipeTo(counter.writable).catch(crash);
  return new Response(counter.readable, { headers: { "content-type": type } });
}

// What a run has printed. One message for each print would swamp the page.
let printed = "";

function flush() {
  if (printed) postMessage({ printed });
  printed = "";
}

// Python polls entry 0 of this for a signal. Shared memory, the usual way to set one,
// needs headers that a static site cannot send. So this gives SIGINT by the clock, and
// the grader's timer then decides whether time is up.
const ticks = {
  due: 0,
  get 0() {
    const now = Date.now();
    if (now < this.due) return 0;
    this.due = now + 50;
    flush();
    return 2;
  },
  set 0(_) {},
};

async function start({ runtime, library }) {
  const at = (path) => new URL(path, import.meta.url).href;
  self.fetch = (address) => download(address).catch((error) => Promise.reject(crash(error)));
  const zips = [`${runtime}/packages.zip`, library].map(async (path) =>
    (await fetch(at(path))).arrayBuffer(),
  );
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all([
    import(at(`${runtime}/pyodide.js`)),
    import(at(`${runtime}/pyodide.asm.js`)),
  ]);
  const python = await loadPyodide({
    createPyodideModule,
    indexURL: at(`${runtime}/`),
    packageBaseUrl: at(`${runtime}/`),
    env: { PYTHONHASHSEED: "0" },
  });
  const packages = python.pyimport("sysconfig").get_path("purelib");
  for (const zip of await Promise.all(zips)) {
    python.unpackArchive(zip, "zip", { extractDir: packages });
  }
  self.fetch = plainFetch;
  const requests = python.pyimport("nnmech.grading.browser.requests");
  requests.prepare();
  python.setInterruptBuffer(ticks);
  postMessage({ ready: true });
  return requests.respond;
}

function crash(error) {
  flush();
  postMessage({ crashed: String(error.message ?? error).trim().split("\n").pop() });
  return error;
}

let started;
self.onmessage = async ({ data }) => {
  try {
    const respond = await (started ??= start(data.start));
    if (!data.request) return;
    let prompt = 200; // So many lines go at once.
    const show = (text) => {
      printed += text;
      // Python may now sleep or calculate for long, and not poll.
      if (text.endsWith("\n") && prompt-- > 0) flush();
    };
    const watchdog = (deadline) => postMessage({ deadline });
    const reply = JSON.parse(respond(JSON.stringify(data.request), show, watchdog));
    flush();
    postMessage({ reply });
  } catch (error) {
    crash(error);
  }
};
