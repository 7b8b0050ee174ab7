// A copy of the browser's storage as a released version left it, and the answers that a stored project gives.
import { unzipSync } from "fflate";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { rows, text } from "./app.js";
import { readMask, upload } from "./pictures.js";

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

/** Those that every version has. */
const FIRST_LOG_COLUMNS = 6;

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

/** The images of an unzipped project file, to be picked under their own names. */
function originalsOf(files) {
  return Object.entries(files).flatMap(([path, bytes]) => {
    const hash = path.match(/^records\/images\/(\w+)-/)?.[1];
    return hash ? [upload(JSON.parse(text(bytes)).name.split("/").at(-1), files[`files/${hash}`])] : [];
  });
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
  };
  // Only once they are accepted do suggestions reach a download.
  if (labelling.suggestions) await app.click("Accept");
  const labels = summariseMasks(await app.export("Download masks", ofLabels));
  if (labelling.suggestions) await app.click("Undo");

  await app.tab("Results");
  // As new images they get the model's result alone.
  const copies = originalsOf(Object.fromEntries(files));
  const masks = summariseMasks(await app.apply(copies));
  const againstTruth = await numbersIn(page.getByTestId("figures"));
  await app.choose("Tested against", "My labels, by cross-validation");
  await app.idle();
  const againstLabels = await numbersIn(page.getByTestId("figures"));
  await app.choose("Tested against", "Ground truth");

  await app.tab("Live");
  const log = rows((await app.download(() => app.button("Download the log").click())).bytes);
  const alarms = [];
  for (const link of await page.getByTestId("alarms").getByRole("link").all())
    alarms.push(digest((await app.download(() => link.click())).bytes));
  return {
    ...labelling,
    labels,
    masks,
    againstTruth,
    againstLabels,
    log: log.slice(1).map((row) => row.slice(0, FIRST_LOG_COLUMNS).join()),
    alarms,
  };
}

/** The same for what a project holds from version 2 on. */
export async function additionsOf(app) {
  const { page } = app;
  await app.tab("Results");
  const spotCheck = await numbersIn(page.getByTestId("spot-check"));
  await app.tab("Live");
  const hasRegion = await app.button("Whole frame").isVisible();
  await app.tab("Label");
  const isSuperseded = (await page.locator(".advice").textContent()).includes("newer labels");
  await app.click("Settings");
  const balance = await page.getByRole("combobox", { name: "Weight of each class" }).locator(":checked").textContent();
  await app.choose("Each sample is", "A whole image: I want one class each");
  await app.press("Escape");
  const wholeCounts = await app.counts();
  await app.click("Undo");
  return { spotCheck, hasRegion, isSuperseded, balance, wholeCounts };
}
