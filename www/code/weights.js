// Downloads the network's weights, and keeps them. src/app/platform/network.rs binds this.

// Not in the service worker's family of caches, so that the weights outlast a new version of the site.
const CACHE = `textonic-weights ${new URL(".", location.href)}`;

/** Whether a download may cost money: on a mobile network, with data saving on, or on a phone. */
export function isMetered() {
  const { connection } = /** @type {{ connection?: { saveData?: boolean, type?: string } }} */ (navigator);
  return Boolean(connection?.saveData) || connection?.type === "cellular" || /Mobi/.test(navigator.userAgent);
}

/** @param {string} key */
export async function hasStored(key) {
  return (await caches.match(key, { cacheName: CACHE })) !== undefined;
}

/** @param {string} key */
export async function readStored(key) {
  return (await caches.match(key, { cacheName: CACHE }))?.blob();
}

/**
 * In place of any other weights.
 * @param {string} key
 * @param {Blob} weights
 */
export async function store(key, weights) {
  await caches.delete(CACHE);
  await (await caches.open(CACHE)).put(key, new Response(weights));
}

/**
 * Gives nothing if the site has no such file, and what has come so far if the connection breaks.
 * @param {string} path
 * @param {RequestInit} options
 * @param {(bytes: number) => void} onProgress
 */
async function receive(path, options, onProgress) {
  const response = await fetch(path, options);
  // Some servers answer with their front page for any file that they lack.
  if (response.status === 404 || (response.ok && response.headers.get("content-type")?.includes("html"))) return;
  if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
  const reader = response.body.getReader();
  const pieces = [];
  let bytes = 0;
  for (;;) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (!value || options.signal?.aborted) return new Blob(pieces);
    pieces.push(value);
    bytes += value.length;
    onProgress(bytes);
  }
}

/**
 * @param {string} path
 * @param {RequestCache} cache
 * @param {(bytes: number) => void} onProgress
 * @returns {{ file: Promise<Blob | undefined>, abort: () => void }}
 */
export function startDownload(path, cache, onProgress) {
  const controller = new AbortController();
  return { file: receive(path, { cache, signal: controller.signal }, onProgress), abort: () => controller.abort() };
}
