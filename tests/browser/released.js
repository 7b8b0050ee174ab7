// A copy of the browser's storage as a released version left it, and the answers that a stored project gives.
import { unzipSync } from "fflate";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { rows, text } from "./app.js";
import { readMask } from "./pictures.js";

/**
 * Fills the storage of the site's origin from a zip. Its `storage.json` has each key's value for `indexedDB`,
 * `localStorage` and `sessionStorage`. A `Blob` or `Uint8Array` is `{ kind, type, file }`, with its bytes in that file.
 */
export async function restoreStorage({ page, url }, path) {
  const { "storage.json": index, ...files } = unzipSync(readFileSync(path));
  const contents = Object.fromEntries(
    Object.entries(files).map(([name, bytes]) => [name, Buffer.from(bytes).toString("base64")]),
  );
  // A page of the same origin that does not open the database.
  await page.route(`${url}blank`, (route) =>
    route.fulfill({ contentType: "text/html", body: '<link rel="icon" href="icon.svg">' }),
  );
  await page.goto(`${url}blank`);
  await page.unrouteAll();
  await page.evaluate(
    async ([stored, contents]) => {
      const revive = (value) => {
        if (Array.isArray(value)) return value.map(revive);
        if (!value?.file) return value;
        const bytes = Uint8Array.from(atob(contents[value.file]), (character) => character.charCodeAt(0));
        return value.kind === "Blob" ? new Blob([bytes], { type: value.type }) : bytes;
      };
      const opening = indexedDB.open("textonic", 1);
      opening.onupgradeneeded = () => {
        const store = opening.result.createObjectStore("data");
        for (const [key, value] of Object.entries(stored.indexedDB)) store.put(revive(value), key);
      };
      await new Promise((onsuccess, onerror) => Object.assign(opening, { onsuccess, onerror }));
      opening.result.close();
      Object.assign(localStorage, stored.localStorage);
      Object.assign(sessionStorage, stored.sessionStorage);
    },
    [JSON.parse(text(index)), contents],
  );
}

const digest = (bytes) => createHash("sha256").update(bytes).digest("hex").slice(0, 16);
const numbersIn = async (locator) => (await locator.allInnerTexts()).join(" ").match(/\d[\d,.]*%?/g);

/** For each mask in an export: the pixels of each value, and a digest of them all. */
function summariseMasks(zip) {
  const summaries = {};
  for (const [name, bytes] of Object.entries(zip.unzip()).filter(([name]) => name.startsWith("masks/"))) {
    const { mask } = readMask(bytes);
    const pixels = {};
    for (const id of mask) pixels[id] = (pixels[id] ?? 0) + 1;
    summaries[name] = { pixels, digest: digest(mask) };
  }
  return summaries;
}

/** What the open project holds and computes, as a person can see or download it. */
export async function answersOf(app) {
  const { page } = app;
  await app.tab("Label");
  const ofLabels = async () => {
    await page.getByText("What goes in the zip").click();
    await app.choose("Made from", "My labels alone");
  };
  const files = Object.entries((await app.export("Download project")).unzip());
  const labelling = {
    name: await page.getByTitle("Projects").textContent(),
    images: await page.locator("button.image").evaluateAll((all) => all.map((one) => one.title)),
    originals: files.flatMap(([name, bytes]) => (name.startsWith("files/") ? [digest(bytes)] : [])).sort(),
    classes: await app.palette(),
    counts: await app.counts(),
    suggestions: await numbersIn(page.locator(".suggestions")),
    isPainted: await app.button("Remove the painting").isVisible(),
    labels: summariseMasks(await app.export("Download masks", ofLabels)),
    masks: summariseMasks(await app.export("Download masks")),
  };

  await app.tab("Results");
  const againstTruth = await numbersIn(page.getByTestId("figures"));
  await app.choose("Tested against", "My labels, by cross-validation");
  await app.idle();
  const againstLabels = await numbersIn(page.getByTestId("figures"));
  await app.choose("Tested against", "Ground truth of unlabelled images");

  await app.tab("Live");
  const log = rows((await app.download(() => app.button("Download the log").click())).bytes);
  const alarms = [];
  for (const link of await page.getByTestId("alarms").getByRole("link").all())
    alarms.push(digest((await app.download(() => link.click())).bytes));
  return { ...labelling, againstTruth, againstLabels, log: log.slice(1).map((row) => row.join()), alarms };
}
