// The browser's services that are awkward to reach from Rust. src/app/platform/browser.rs binds them.

/**
 * Compiled once for all workers, so that a replaced one starts at once and with optimised code.
 * @type {Promise<WebAssembly.Module> | undefined}
 */
let engine;

export function spawnWorker() {
  // Fetched any earlier, it would share the network with the page's own code, and delay the first screen.
  engine ??= fetch(new URL("worker_bg.wasm", import.meta.url))
    .then((response) => response.arrayBuffer())
    .then(WebAssembly.compile);
  const worker = new Worker(new URL("worker-entry.js", import.meta.url), { type: "module" });
  /** @param {unknown} cause */
  const crash = (cause) => worker.dispatchEvent(new MessageEvent("message", { data: ["crash", String(cause)] }));
  worker.addEventListener("error", (event) => crash(event.message ?? "its code could not be loaded; reload the page"));
  engine.then((module) => worker.postMessage(module), crash);
  return worker;
}

/** One for each core, within what the device's memory bears, and two so that one long job blocks nothing. */
export function workerCount() {
  const gigabytes = /** @type {{ deviceMemory?: number }} */ (navigator).deviceMemory ?? 4;
  return Math.max(2, Math.min(navigator.hardwareConcurrency, Math.floor(gigabytes), 6));
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<[string, File][]>}
 */
async function walk(entry) {
  if (entry.isFile) {
    const file = await new Promise((found, failed) => /** @type {FileSystemFileEntry} */ (entry).file(found, failed));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {FileSystemEntry[]} */
  const children = [];
  // A folder is listed a hundred entries at a time.
  for (;;) {
    const more = await new Promise((found, failed) => reader.readEntries(found, failed));
    if (more.length === 0) return (await Promise.all(children.map(walk))).flat();
    children.push(...more);
  }
}

/**
 * @param {DataTransfer} transfer
 * @returns {Promise<[string, File][]>}
 */
export async function droppedFiles(transfer) {
  // The items are readable only until the event's handler returns.
  const items = [...transfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  /** @type {(item: (typeof items)[0]) => Promise<[string, File][]>} */
  const read = async ({ entry, file }) => (entry?.isDirectory ? walk(entry) : file ? [[file.name, file]] : []);
  return (await Promise.all(items.map(read))).flat();
}

/** @type {{ name: string, release: () => void } | undefined} */
let held;

/**
 * Holds the named lock in place of any earlier one. Resolves to false if another tab has it.
 * @param {string} name
 * @param {boolean} steal
 * @param {() => void} onLost
 * @returns {Promise<boolean>}
 */
export function holdLock(name, steal, onLost) {
  // Without Web Locks, as on an insecure origin, the claim that every write checks still keeps tabs apart.
  if (!navigator.locks || held?.name === name) return Promise.resolve(true);
  held?.release();
  held = undefined;
  return new Promise((answer) => {
    const hold = () =>
      new Promise((done) => {
        held = { name, release: () => done(undefined) };
        answer(true);
      });
    // After a reload, the old page may take a moment to let go.
    navigator.locks.request(name, steal ? { steal } : { signal: AbortSignal.timeout(700) }, hold).catch((fault) => {
      if (held?.name !== name) return answer(fault.name === "SecurityError");
      held = undefined;
      onLost();
    });
  });
}

export async function askToPersist() {
  return (await navigator.storage?.persist()) ?? false;
}

/** @param {string} path */
export async function fetchBlob(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response.blob();
}

/** @param {() => void} onReady */
export async function watchForUpdate(onReady) {
  const registration = await navigator.serviceWorker?.register("service-worker.js").catch(() => undefined);
  if (!registration?.active) return;
  if (registration.waiting) return onReady();
  const whenInstalled = () => {
    const update = registration.installing;
    update?.addEventListener("statechange", () => update.state === "installed" && onReady());
  };
  if (registration.installing) whenInstalled();
  else registration.addEventListener("updatefound", whenInstalled, { once: true });
}

/** @param {string} cause */
export function showCrash(cause) {
  if (document.querySelector(".crash")) return;
  const make = (/** @type {string} */ tag, /** @type {string} */ textContent) =>
    Object.assign(document.createElement(tag), { textContent });
  const dialog = Object.assign(document.createElement("dialog"), {
    className: "crash",
    ariaLabel: "Textonic has stopped",
  });
  const sheet = Object.assign(document.createElement("div"), { className: "sheet" });
  sheet.append(
    make("h2", "Textonic has stopped"),
    make("p", "Everything that was shown as saved is safe. Reload the page to go on."),
    make("code", cause),
    Object.assign(make("button", "Reload"), { className: "primary", onclick: () => location.reload() }),
  );
  dialog.append(sheet);
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {Blob} blob
 * @param {string} name
 */
export function download(blob, name) {
  // A type of its own keeps the browser from guessing one and adding its extension.
  const href = URL.createObjectURL(blob.slice(0, blob.size, "application/octet-stream"));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {string} name
 */
export function downloadCanvas(canvas, name) {
  // Chromium can put toBlob off for seconds, waiting for an idle moment.
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download: name }).click();
}
