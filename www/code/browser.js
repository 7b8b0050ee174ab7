// The browser's services that are awkward to reach from Rust. src/app/platform/browser.rs binds them.

/** @type {Promise<WebAssembly.Module> | undefined} */
let engine;

/** Compiled once for all workers, so that a replaced one starts at once and with optimised code. */
function loadEngine() {
  engine ??= fetch(new URL("worker_bg.wasm", import.meta.url))
    .then((response) => response.arrayBuffer())
    .then(WebAssembly.compile)
    .catch((error) => {
      engine = undefined;
      throw error;
    });
  return engine;
}

// On a first visit it would share the network with the page's own code, so it waits for the first worker. Later it
// comes from the cache, and a stored project needs it at once. If it fails here, the first worker tries again.
if (navigator.serviceWorker?.controller) loadEngine().catch(() => {});

export function spawnWorker() {
  const worker = new Worker(new URL("worker-entry.js", import.meta.url), { type: "module" });
  /** @param {unknown} cause */
  const crash = (cause) => worker.dispatchEvent(new MessageEvent("message", { data: ["crash", String(cause)] }));
  worker.addEventListener("error", (event) => crash(event.message ?? "its code could not be loaded; reload the page"));
  loadEngine().then((module) => worker.postMessage(module), crash);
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

/** After a reload, the old page may take a moment to let go of its lock. */
const LOCK_PATIENCE_MILLISECONDS = 700;

/**
 * Asks for the named lock, and holds it until `release` is called.
 * @param {string} name
 * @param {boolean} steal
 * @param {() => void} onElsewhere called if another tab keeps the lock, or takes it later
 * @returns {{ granted: Promise<boolean>, release: () => void }}
 */
export function requestLock(name, steal, onElsewhere) {
  let release = () => {};
  const released = new Promise((done) => (release = () => done(undefined)));
  // Without Web Locks, as on an insecure origin, the claim that every write checks still keeps tabs apart.
  if (!navigator.locks) return { granted: Promise.resolve(true), release };
  const granted = new Promise((answer) => {
    const hold = () => {
      answer(true);
      return released;
    };
    // The clock starts only once the lock is known to be held, as a busy browser can be slow to grant a free one.
    const wait = () => navigator.locks.request(name, { signal: AbortSignal.timeout(LOCK_PATIENCE_MILLISECONDS) }, hold);
    navigator.locks
      .request(name, steal ? { steal } : { ifAvailable: true }, (lock) => (lock ? hold() : wait()))
      .catch((error) => {
        const areLocksForbidden = error.name === "SecurityError";
        if (!areLocksForbidden) onElsewhere();
        answer(areLocksForbidden);
      });
  });
  return { granted, release };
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

/**
 * @param {Blob} blob
 * @param {string} type
 */
export async function toDataUrl(blob, type) {
  const reader = new FileReader();
  await new Promise((onload, onerror) =>
    Object.assign(reader, { onload, onerror }).readAsDataURL(blob.slice(0, blob.size, type)),
  );
  return new Blob([/** @type {string} */ (reader.result)]);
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
