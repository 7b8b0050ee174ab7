// What was saved, by this version or an earlier one, opens whole.
import { unzipSync, zipSync } from "fflate";
import { readFileSync } from "node:fs";
import { App, expect, test, textonic } from "./app.js";
import { upload } from "./pictures.js";
import { additionsOf, answersOf, restoreStorage } from "./released.js";

test("a project file opens elsewhere and in the command, and a damaged or newer one changes nothing", async ({
  app,
  page,
  browser,
}) => {
  await app.labelMaterials();
  const [counts, project, masks] = [
    await app.counts(),
    await app.export("Download project"),
    await app.export("Download masks"),
  ];
  const elsewhere = await new App(await browser.newPage(), app.url, app.folder).open();
  await elsewhere.add(project.path);
  expect(await elsewhere.counts()).toEqual(counts);
  expect((await elsewhere.export("Download masks")).unzip()).toEqual(masks.unzip());
  await elsewhere.page.close();
  expect(JSON.parse(textonic("evaluate", project.path, "--json")).classes.map((one) => one.name)).toEqual([
    "brick",
    "grass",
    "gravel",
  ]);

  const [files, flipped] = [unzipSync(project.bytes), Buffer.from(project.bytes)];
  flipped[flipped.length >> 1] ^= 1;
  const newer = { ...JSON.parse(Buffer.from(files["textonic.json"])), version: 99 };
  await app.add([
    upload("cut.textonic-project", project.bytes.subarray(0, 9999)),
    upload("flipped.textonic-project", flipped),
    upload("newer.textonic-project", zipSync({ ...files, "textonic.json": Buffer.from(JSON.stringify(newer)) })),
  ]);
  await app.alerts("cut.textonic-project", "damaged");
  await app.alerts("flipped.textonic-project", "damaged");
  await app.alerts("newer.textonic-project", "newer Textonic");
  await expect(page.getByTitle("Projects")).toHaveText("Materials");
  expect(await app.counts()).toEqual(counts);
});

test("the first format's samples open whole", async ({ app, page }) => {
  await app.add("tests/fixtures/version-1.textonic-project");
  expect(await app.classNames()).toEqual(["kind 2", "kind 6", "Ignored"]);
  expect((await app.counts()).every((count) => count > 0)).toBe(true);

  // The same project as the first version lays it out in the browser's storage.
  const files = Object.entries(unzipSync(readFileSync("tests/fixtures/version-1.textonic-project")));
  await page.evaluate(
    async (files) => {
      const database = await new Promise(
        (opened) => (indexedDB.open("textonic").onsuccess = (event) => opened(event.target.result)),
      );
      const store = database.transaction("data", "readwrite").objectStore("data");
      store.put(JSON.stringify({ id: "old", name: "Old", version: 1, images: 2, updated: 0 }), "projects/old");
      files.forEach(([name, bytes], index) => {
        const [folder, key] = [name.split("/")[0], name.replace(/^\w+\//, "").replace(/\.json$/, "")];
        if (folder === "records") store.put(new TextDecoder().decode(new Uint8Array(bytes)), `old/record/${key}`);
        if (folder === "files")
          store.put(
            [JSON.stringify([[key, 0, bytes.length]]), new Blob([new Uint8Array(bytes)])],
            `old/originals/${index}`,
          );
      });
      await new Promise((done) => (store.transaction.oncomplete = done));
      sessionStorage.setItem("textonic-project", "old");
    },
    files.map(([name, bytes]) => [name, [...bytes]]),
  );
  const counts = await app.counts();
  await app.open();
  await expect(page.getByTitle("Projects")).toHaveText("Old");
  expect(await app.counts()).toEqual(counts);
});

// Two projects of generated pictures, with their caches and ground truth. "Trained" has labels of every origin, a live
// log and an alarm, and "Painted" has a painted map. The JSON file has what version 0.1.0 answered for them.
test("the projects that the first release left in the browser are whole, and answer as well as they did", async ({
  unopened: app,
  page,
}) => {
  const { painted, trained } = JSON.parse(readFileSync("tests/fixtures/version-1-storage.json", "utf8"));
  await restoreStorage(app, "tests/fixtures/version-1-storage.zip");
  await app.open();
  expect(await answersOf(app)).toEqual(painted);
  await page.getByTitle("Projects").click();
  await app.click("Open");
  // Its masks are learned anew from its labels, and by default that is now pixel by pixel.
  const { masks, againstTruth } = trained;
  // Its suggestions stay out of cross-validation, which moves the figure for the labels by the cluster.
  const againstLabels = trained.againstLabels.with(2, "79.0%");
  const found = await answersOf(app);
  expect(found).toEqual({ ...trained, masks: expect.anything(), againstTruth: expect.anything(), againstLabels });
  expect(found.againstTruth[1], "the pixels tested").toBe(againstTruth[1]);
  expect(parseFloat(found.againstTruth[0])).toBeGreaterThanOrEqual(parseFloat(againstTruth[0]));
  for (const [name, { pixels }] of Object.entries(masks))
    for (const [id, count] of Object.entries(pixels))
      expect(Math.abs(found.masks[name].pixels[id] / count - 1), `class ${id} in ${name}`).toBeLessThan(0.1);

  // Once more, from whatever this version has stored in their place.
  await app.open();
  expect(await answersOf(app)).toEqual(found);
});

// "Painted" again, with newer labels, a label of a whole image, a spot check, a region and classes that count alike.
test("a project of version 2 gives its answers, from the browser and from its file", async ({ unopened: app }) => {
  const recorded = JSON.parse(readFileSync("tests/fixtures/version-2/storage.json", "utf8"));
  // "noise" is labelled in one image. The recorded 65.4% is from holding that out; the ground truth says 91.3%.
  const expected = { ...recorded, againstLabels: ["91.8%", recorded.againstLabels[1], "91.8%", "85.2%"] };
  const answers = async () => ({ ...(await answersOf(app)), ...(await additionsOf(app)) });
  await restoreStorage(app, "tests/fixtures/version-2/storage.zip");
  await app.open();
  expect(await answers()).toEqual(expected);
  await app.add("tests/fixtures/version-2/checked.textonic-project");
  expect(await answers()).toEqual({ ...expected, name: expect.stringContaining(expected.name) });
});
