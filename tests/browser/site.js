// Serves a folder as any static host would: from a sub-path, with no special headers.
import { execSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname, join } from "node:path";

/** @type {Record<string, string>} */
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".wasm": "application/wasm",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".json": "application/json",
};

/** @param {string} folder */
export async function serve(folder) {
  /** @type {Map<string, Promise<unknown>>} */
  const held = new Map();
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url ?? "", "http://localhost").pathname);
    const name = path.replace("/some/path/", "") || "index.html";
    await held.get(basename(name));
    const body = path.startsWith("/some/path/") && (await readFile(join(site.folder, name)).catch(() => undefined));
    response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(name)] ?? "application/octet-stream" });
    response.end(body || undefined);
  });
  await new Promise((ready) => server.listen(0, "127.0.0.1", () => ready(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const close = () => server.close().closeAllConnections();
  /** Answers no request for the file until it is released. @param {string} file */
  const holdBack = (file) => {
    let release = () => {};
    held.set(file, new Promise((resolve) => (release = () => resolve(undefined))));
    return { release };
  };
  const site = { folder, url: `http://127.0.0.1:${port}/some/path/`, close, holdBack };
  return site;
}

/** @param {string[]} names */
export const findProgram = (...names) =>
  execSync(names.map((name) => `command -v ${name}`).join(" || "))
    .toString()
    .trim();

/** @param {string[]} args */
export const chromiumOptions = (...args) => ({
  executablePath: process.env.CHROMIUM ?? findProgram("chromium", "google-chrome"),
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", ...args],
});

/** @param {string} y4m a video that Chromium then plays as its camera */
export const fakeCamera = (y4m) => [
  "--use-fake-ui-for-media-stream",
  "--use-fake-device-for-media-stream",
  `--use-file-for-fake-video-capture=${y4m}`,
];
