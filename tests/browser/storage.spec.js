// No work is lost: not to a reload, a second tab, full storage, a crash or a killed page.
import { unzipSync, zipSync } from "fflate";
import { readFileSync } from "node:fs";
import { App, expect, rows, test, textonic } from "./app.js";
import { classFolders, sample, scene, sceneMask, seededRandom, upload } from "./pictures.js";
import { additionsOf, answersOf, restoreStorage } from "./released.js";

const dozen = () =>
  Array.from({ length: 12 }, (_, n) => upload(`${String(n).padStart(2, "0")}.png`, sample("grass", n)));

/** Every key in the browser's storage. */
const storedKeys = (page) =>
  page.evaluate(async () => {
    const result = (request) => new Promise((done) => (request.onsuccess = () => done(request.result)));
    const database = await result(indexedDB.open("textonic"));
    return result(database.transaction("data").objectStore("data").getAllKeys());
  });

test("projects have names, are kept apart, and can be deleted", async ({ app, page }) => {
  await app.addFolder("first", classFolders(2));
  await page.getByTitle("Projects").click();
  await expect(page.getByRole("dialog")).toContainText("not agreed");
  await app.click("New project");
  await app.add(dozen());
  await page.getByTitle("Projects").click();
  await app.fill("This project's name", "second");
  await expect(page.locator("dialog .rows strong")).toHaveText(["second", "first"]);
  await app.click("Open");
  expect(await app.counts()).toEqual([2, 2, 2, 0]);
  await app.open();
  await expect(page.getByTitle("Projects")).toHaveText("first");
  await page.getByTitle("Projects").click();
  page.once("dialog", (question) => question.accept());
  await app.click("Delete second");
  await expect(page.locator("dialog .rows strong")).toHaveText(["first"]);
});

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
test("the projects that the first release left in the browser are whole, and give the same answers", async ({
  unopened: app,
  page,
}) => {
  const { painted, trained } = JSON.parse(readFileSync("tests/fixtures/version-1-storage.json", "utf8"));
  await restoreStorage(app, "tests/fixtures/version-1-storage.zip");
  await app.open();
  expect(await answersOf(app)).toEqual(painted);
  await page.getByTitle("Projects").click();
  await app.click("Open");
  expect(await answersOf(app)).toEqual(trained);

  // Once more, from whatever this version has stored in their place.
  await app.open();
  expect(await answersOf(app)).toEqual(trained);
});

// "Painted" again, with newer labels, a label of a whole image, a spot check, a region and classes that count alike.
test("a project of version 2 gives its answers, from the browser and from its file", async ({ unopened: app }) => {
  const expected = JSON.parse(readFileSync("tests/fixtures/version-2/storage.json", "utf8"));
  const answers = async () => ({ ...(await answersOf(app)), ...(await additionsOf(app)) });
  await restoreStorage(app, "tests/fixtures/version-2/storage.zip");
  await app.open();
  expect(await answers()).toEqual(expected);
  await app.add("tests/fixtures/version-2/checked.textonic-project");
  expect(await answers()).toEqual({ ...expected, name: expect.stringContaining(expected.name) });
});

test("a second tab cannot overwrite the first", async ({ app, page, context }) => {
  await app.add(dozen());
  await app.name("first");
  const second = await new App(await context.newPage(), app.url, app.folder).open();
  await expect(second.button("Work on it here")).toBeVisible();
  await app.name("still first");
  await second.click("Work on it here");
  await expect(app.button("Work on it here")).toBeVisible();
  await second.name("second");

  await app.press("Escape", "Escape", "Escape");
  await expect(app.button("Work on it here")).toBeVisible();

  // Even an edit that gets past the dialog is refused by the storage.
  await page.getByRole("dialog").evaluate((dialog) => dialog.remove());
  await app.name("stale");
  await expect(page.getByTestId("save-state")).toHaveText("Failed");
  await second.open();
  expect(await second.classNames()).toEqual(["first", "still first", "second", "Ignored"]);
});

test("a double click on Open opens the project once", async ({ app, page }) => {
  await app.addFolder("first", classFolders(2));
  await page.getByTitle("Projects").click();
  await app.click("New project");
  await page.getByTitle("Projects").click();
  await app.button("Open").evaluate((button) => {
    button.click();
    button.click();
  });
  await expect(page.getByTitle("Projects")).toHaveText("first");
  await app.idle();
  await expect(app.button("Work on it here")).toHaveCount(0);
  expect(await app.counts()).toEqual([2, 2, 2, 0]);
});

test("a project that is taken back has the name and the images that the other tab gave it", async ({
  app,
  page,
  context,
}) => {
  await app.add(dozen().slice(0, 2));
  const second = await new App(await context.newPage(), app.url, app.folder).open();
  await second.click("Work on it here");
  await second.add(dozen().slice(2, 5));
  await second.page.getByTitle("Projects").click();
  await second.fill("This project's name", "renamed");
  await app.click("Work on it here");
  await app.name("grass");
  await page.getByTitle("Projects").click();
  await expect(page.locator("dialog .rows")).toContainText(/renamed5 images/);
});

test("a project is deleted only when no tab has it, and then opens nowhere", async ({ app, page, context }) => {
  await app.addFolder("first", classFolders(2));
  const waiting = await new App(await context.newPage(), app.url, app.folder).open();
  const other = await new App(await context.newPage(), app.url, app.folder).open();
  await other.click("Start a new project");
  await other.page.getByTitle("Projects").click();
  other.page.on("dialog", (question) => question.accept());
  await other.click("Delete first");
  await other.alerts("first", "open in another tab");
  await app.name("kept");
  await expect(page.getByTestId("save-state")).toHaveText("Saved");

  await page.getByTitle("Projects").click();
  await app.click("New project");
  await page.getByTitle("Projects").click();
  await expect(app.button("Open")).toBeVisible();
  await other.click("Delete first");
  await expect(other.page.getByRole("alert")).toHaveCount(0);
  await app.click("Open");
  await app.alerts("first", "has been deleted");
  await expect(page.locator("dialog .rows li")).toHaveCount(0);
  await waiting.click("Work on it here");
  await waiting.alerts("first", "has been deleted");
  await expect(waiting.button("Try an example")).toBeVisible();
  expect(await storedKeys(page)).toEqual([]);
});

test("after a project is deleted while it opens, work is still saved", async ({ app, page }) => {
  await app.addFolder("first", classFolders(2));
  await page.getByTitle("Projects").click();
  await app.click("New project");
  await page.getByTitle("Projects").click();
  page.once("dialog", (question) => question.accept());
  await app.button("Open").evaluate((open) => {
    open.click();
    open.nextElementSibling.click();
  });
  await app.idle();
  expect(await storedKeys(page)).toEqual([]);
  await app.add(dozen());
  await expect(page.getByTestId("save-state")).toHaveText("Saved");
  await expect(page.getByTestId("image-count")).toHaveText("12 images");
});

test("an example does not land in an emptied project", async ({ app, page }) => {
  await app.add(dozen().slice(0, 1));
  await app.name("old");
  await app.menu("Image", "Remove this image");
  await app.example("Materials");
  await expect(page.getByTitle("Projects")).toHaveText("Materials");
  expect(await app.classNames()).toEqual([]);
});

test("when storage is full the page says so, keeps working, and saves once there is room", async ({
  app,
  page,
  context,
}) => {
  const [session, origin] = [await context.newCDPSession(page), new URL(app.url).origin];
  await session.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1000 });
  await app.addFolder("materials", classFolders(3));
  await expect(page.getByTestId("save-state")).toHaveText("Failed");
  await app.alerts("storage", "full");
  const project = await app.download(() => app.button("Download the project file").click());
  expect(Object.keys(project.unzip()).filter((name) => name.startsWith("files/"))).toHaveLength(9);
  await app.click("Try again");
  await app.alerts("storage", "full");
  await session.send("Storage.overrideQuotaForOrigin", { origin });
  await page.evaluate(() => window.dispatchEvent(new Event("focus")));
  await expect(page.getByTestId("save-state")).toHaveText("Saved");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await app.open();
  expect(await app.counts()).toEqual([3, 3, 3, 0]);
});

test("without any storage the page says so and still gives results", async ({ unopened: app, page }) => {
  await page.addInitScript(
    () =>
      (IDBFactory.prototype.open = () => {
        throw new DOMException("denied", "SecurityError");
      }),
  );
  await app.open();
  await app.alerts("storage", "unavailable");
  await app.addFolder("materials", classFolders(2));
  expect(rows((await app.export("Download predictions")).bytes)).toHaveLength(7);
});

test("a worker that dies is replaced and its cause is shown", async ({ app, page }) => {
  await app.example("Materials");
  const starve = () =>
    void (FileReaderSync.prototype.readAsArrayBuffer = () => (
      self.reportPanic("no memory was left"),
      new Proxy(
        {},
        {
          get() {
            throw new WebAssembly.RuntimeError();
          },
        },
      )
    ));
  for (const worker of page.workers()) await worker.evaluate(starve);
  await app.add([upload("more.png", sample("brick", 0))]);
  await app.alerts("worker", "no memory was left");
  await expect(async () => {
    await app.add([upload("more.png", sample("brick", 0))]);
    if (await app.button("Resume").isVisible()) await app.click("Resume");
    await expect(page.locator("footer")).toContainText("5 images · 4,132 patches", { timeout: 500 });
  }).toPass();
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a panic shows a message, and the saved work survives", async ({ app, page, faults }) => {
  await app.add(dozen());
  await app.name("kept");
  await page.evaluate(
    () =>
      void (crypto.getRandomValues = () => {
        throw new Error("broken");
      }),
  );
  await page.getByTestId("add-images").setInputFiles(upload("more.png", sample("brick", 0)));
  await expect(page.locator("dialog.crash code")).toContainText("panicked");
  await Promise.all([page.waitForEvent("load"), app.button("Reload").click()]);
  await app.idle();
  expect(await app.classNames()).toEqual(["kept", "Ignored"]);
  expect(faults.splice(0).join()).toContain("unreachable");
});

test("random edits, undos and reloads match a simple model of the document", async ({ app, page }) => {
  const random = seededRandom(7);
  await app.add(dozen());
  await app.open();
  let [now, past, future] = [{ classes: [], labels: {} }, [], []];
  const edit = (change) => {
    const next = structuredClone(now);
    change(next);
    if (JSON.stringify(next) !== JSON.stringify(now)) [now, past, future] = [next, [...past, now], []];
  };
  for (let step = 0; step < 70; step++) {
    const [kind, index, image] = [random(10), random(now.classes.length), `${String(random(12)).padStart(2, "0")}.png`];
    if (now.classes.length === 0 || (kind === 0 && now.classes.length < 9)) {
      await app.name(`class ${step}`);
      edit(({ classes }) => classes.push(`class ${step}`));
    } else if (kind < 5) {
      await app.click(image);
      await app.press(String(index + 1));
      edit(({ classes, labels }) => (labels[image] = classes[index]));
    } else if (kind === 5) {
      await app.click(`Edit ${now.classes[index]}`);
      await app.click("Delete the class");
      edit((next) => {
        const [gone] = next.classes.splice(index, 1);
        next.labels = Object.fromEntries(Object.entries(next.labels).filter(([, name]) => name !== gone));
      });
    } else if (kind < 8) {
      await app.press("Control+z");
      if (past.length) [now, future] = [past.pop(), [...future, now]];
    } else if (kind === 8) {
      await app.press("Control+y");
      if (future.length) [now, past] = [future.pop(), [...past, now]];
    } else {
      await app.open();
      [past, future] = [[], []];
    }
    const counts = now.classes.map((name) => Object.values(now.labels).filter((own) => own === name).length);
    expect([(await app.classNames()).slice(0, -1), (await app.counts()).slice(0, -1)], `step ${step}`).toEqual([
      now.classes,
      counts,
    ]);
  }
  await page.reload();
  await app.idle();
  expect(Object.fromEntries(rows((await app.export("Download labels")).bytes).slice(1))).toEqual(now.labels);
});

test("killing the page at fifty random moments loses no edit that was shown as saved", async ({ app, context }) => {
  const random = seededRandom(3);
  await app.add(dozen());
  await app.page.close();
  let saved = 0;
  await context.exposeFunction("sawSaved", (count) => (saved = Math.max(saved, count)));
  for (let life = 0; life <= 50; life++) {
    const page = await context.newPage();
    await page.goto(app.url);
    await expect(page.locator("footer")).toContainText("12 images");
    const counts = () => new App(page).counts();
    const rows = (await counts()).length;
    expect(Math.max(0, rows - 1), `life ${life}`).toBeGreaterThanOrEqual(saved);
    // Each edit is a new class together with the labels of all twelve images, so half an edit would show here.
    if (rows) await expect.poll(async () => (await counts()).slice(-2), { intervals: [10] }).toEqual([12, 0]);
    if (life === 50) break;
    await page.evaluate(() => {
      const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
      const classes = () => document.querySelectorAll(".classes li").length - 1;
      setInterval(() => document.querySelector("[data-state=Saved]") && window.sawSaved(classes()), 1);
      window.edit = () => (press("a"), document.querySelector(".classes form").requestSubmit());
    });
    // Every second life saves an edit first, so that there is something to lose however slow the machine is.
    if (life % 2) {
      await page.evaluate(() => window.edit());
      await expect.poll(() => saved, { intervals: [10] }).toBeGreaterThanOrEqual(Math.max(rows, 1));
    }
    await page.evaluate(() => setInterval(window.edit, 40));
    await new Promise((waited) => setTimeout(waited, 30 + random(130)));
    const crashed = page.waitForEvent("crash");
    (await context.newCDPSession(page)).send("Page.crash").catch(() => {});
    await crashed;
    await page.close();
  }
  expect(saved).toBeGreaterThanOrEqual(25);
});

test("no slice of a blob is stored, as Safari would store all of the blob", async ({ unopened: app, page }) => {
  await page.addInitScript(() => {
    const [slices, { slice }, { put }, Original] = [new WeakSet(), Blob.prototype, IDBObjectStore.prototype, Blob];
    Blob.prototype.slice = function (...span) {
      const part = slice.apply(this, span);
      slices.add(part);
      return part;
    };
    window.Blob = new Proxy(Original, {
      construct(_, [parts = []]) {
        const joined = new Original(parts);
        if (parts.some((part) => slices.has(part))) slices.add(joined);
        return joined;
      },
    });
    IDBObjectStore.prototype.put = function (value, key) {
      if ([value].flat().some((part) => slices.has(part))) console.error(`a slice was stored as ${key}`);
      return put.call(this, value, key);
    };
  });
  await app.open();
  const files = dozen();
  await app.add([...files, { ...files[3], name: "03 copy.png" }]);
  await app.menu("Image", "Remove this image");
  await app.open();
  await app.open();
  const stored = Object.entries((await app.export("Download project")).unzip()).filter(([name]) => /^files/.test(name));
  const texts = (all) => all.map((bytes) => Buffer.from(bytes).toString("base64")).sort();
  expect(texts(stored.map(([, bytes]) => bytes))).toEqual(texts(files.slice(1).map(({ buffer }) => buffer)));
});

test("saving goes on after the browser has closed the connection", async ({ unopened: app, page }) => {
  await page.addInitScript(() => {
    const { transaction } = IDBDatabase.prototype;
    IDBDatabase.prototype.transaction = function (...wish) {
      window.connection = this;
      return transaction.apply(this, wish);
    };
  });
  await app.open();
  await app.add(dozen());
  await page.evaluate(() => window.connection.close());
  await app.name("kept");
  await expect(page.getByTestId("save-state")).toHaveText("Saved");
  await app.open();
  expect(await app.classNames()).toEqual(["kept", "Ignored"]);
});

test("workers whose code does not load give an error, and the next try works", async ({ unopened: app, page }) => {
  await page.addInitScript(() => {
    const Real = Worker;
    self.isBroken = true;
    self.Worker = function (url, options) {
      const worker = new Real(url, options);
      if (!self.isBroken) return worker;
      worker.terminate();
      setTimeout(() => worker.dispatchEvent(new Event("error")));
      return worker;
    };
  });
  await app.open();
  await app.add([upload("a.png", sample("brick", 0))]);
  await app.alerts("worker", "loaded");
  await page.evaluate(() => (self.isBroken = false));
  await app.add([upload("a.png", sample("brick", 0))]);
  await expect(page.getByTestId("image-count")).toHaveText("1 image");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("an error goes when its cause does", async ({ app, page }) => {
  const alerts = page.getByRole("alert");
  await app.add([upload("a.png", "damaged"), upload("b.png", "damaged"), upload("c.png", scene(0))]);
  await app.alerts("2 files could not be read");
  await app.add([upload("a.png", scene(1))]);
  await expect(alerts).toHaveText(/^1 file could not be readb.png/);
  await app.add([upload("b.png", scene(2))]);
  await expect(alerts).toHaveCount(0);

  await app.name("IGNORED");
  await app.alerts("Ignored", "another name");
  await app.name("sky");
  await expect(alerts).toHaveCount(0);
  expect(await app.classNames()).toEqual(["sky", "Ignored"]);
  await app.click("Edit sky");
  await app.fill("Name", "ignored");
  await app.alerts("Ignored", "another name");
  await app.press("Escape");

  await app.click("Settings");
  await app.fill("Patch size, in scaled pixels", "1");
  await app.alerts("a patch must be");
  await app.choose("Scale", "Fitted: photographs");
  await expect(alerts).toHaveCount(0);
  await app.press("Escape");
  await app.idle();

  // A stage fails, and then is resumed.
  await page.evaluate(() => {
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function () {
      Worker.prototype.postMessage = postMessage;
      throw new Error("no memory was left");
    };
  });
  await app.click("Undo");
  await app.alerts("no memory was left");
  await app.click("Resume");
  await expect(alerts).toHaveCount(0);
});

test("a preview that cannot be decoded is reported once, until it can", async ({ app, page }) => {
  await page.evaluate(() => {
    const real = createImageBitmap;
    self.isBroken = true;
    self.createImageBitmap = (...wish) => (self.isBroken ? Promise.reject(new Error("undecodable")) : real(...wish));
  });
  const redraw = async () => {
    await app.tab("Results");
    await app.tab("Label");
  };
  await app.add([upload("a.png", scene(0))]);
  await app.alerts("a.png", "undecodable");
  await app.click("Dismiss");
  await redraw();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await app.add([upload("b.png", scene(1))]);
  await app.alerts("b.png", "undecodable");
  await page.evaluate(() => (self.isBroken = false));
  await redraw();
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("leaving a project waits for its backup", async ({ app, page }) => {
  await app.add(dozen());
  await page.getByTitle("Projects").click();
  const backup = await app.download(() =>
    page.getByRole("dialog").evaluate((dialog) => {
      for (const name of ["Download this one", "New project"])
        [...dialog.querySelectorAll("button")].find((button) => button.textContent === name).click();
    }),
  );
  expect(Object.keys(backup.unzip()).filter((name) => name.startsWith("files/"))).toHaveLength(12);
  await expect(page.getByTestId("image-count")).toHaveText("0 images");
});

test("a notice's button acts only on what it is about", async ({ app, page }) => {
  await app.addFolder("first", classFolders(2));
  await page.getByTitle("Projects").click();
  await app.click("New project");
  expect(await app.notices().textContent()).toBe("");
  await app.addFolder("second", classFolders(3));
  await page.getByTitle("Projects").click();
  await expect(app.button("They are not classes")).toBeVisible();
  await app.click("Open");
  expect(await app.notices().textContent()).toBe("");
  expect(await app.counts()).toEqual([2, 2, 2, 0]);

  // Within a project it leaves the classes that were there, and a label that was given since.
  await app.name("sand");
  await app.addFolder("more", { "sand/0.png": scene(0), "mud/1.png": scene(1), "clay/2.png": scene(2) });
  await app.show("more/mud/1.png");
  await app.press("1");
  await app.click("They are not classes");
  expect(await app.classNames()).toEqual(["brick", "grass", "gravel", "sand", "Ignored"]);
  expect(await app.counts()).toEqual([3, 2, 2, 0, 0]);
});

test("leaving a project waits for an import, which stays in that project", async ({ app, page }) => {
  await app.add(dozen());
  await page.getByTitle("Projects").click();
  await page.getByTestId("add-images").evaluate((input) => {
    const leave = [...document.querySelectorAll("dialog button")].find((one) => one.textContent === "New project");
    input.addEventListener("change", () => setTimeout(() => leave.click()), { once: true });
  });
  await page.getByTestId("add-images").setInputFiles(upload("more.png", sample("brick", 0)));
  await expect(page.getByTestId("image-count")).toHaveText("0 images");
  await page.getByTitle("Projects").click();
  await app.click("Open");
  await expect(page.getByTestId("image-count")).toHaveText("13 images");
});

test("leaving a project during an import of masks asks before they are dropped", async ({ app, page }) => {
  await app.add([upload("a.png", scene(0))]);
  await page.getByTitle("Projects").click();
  await page.getByTestId("add-masks").evaluate((input) => {
    const leave = [...document.querySelectorAll("dialog button")].find((one) => one.textContent === "New project");
    input.addEventListener("change", () => setTimeout(() => leave.click()), { once: true });
  });
  const questions = [];
  page.on("dialog", (question) => (questions.push(question.message()), question.dismiss()));
  await page.getByTestId("add-masks").setInputFiles(upload("a.png", sceneMask(0)));
  await expect.poll(() => questions.join()).toContain("have not been imported");
  await app.click("Import 1 mask");
  expect(await app.classNames()).toHaveLength(4);
});

test("work that is under way when another project opens delivers nothing to it", async ({ app, page }) => {
  await app.example("Materials");
  await page.getByTitle("Projects").click();
  await page.evaluate(() => {
    for (const name of ["Propose classes", "New project"])
      [...document.querySelectorAll("button")].find((button) => button.textContent === name).click();
  });
  await expect(page.getByTestId("image-count")).toHaveText("0 images");
  await app.add(dozen());
  expect(await app.classNames()).toEqual([]);
  expect(await app.notices().textContent()).toBe("");
});
