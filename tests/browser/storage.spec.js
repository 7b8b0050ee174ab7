// No work is lost: not to a reload, full storage, a crash or a killed page.
import { App, expect, rows, test } from "./app.js";
import { classFolders, dozen, sample, scene, seededRandom, upload } from "./pictures.js";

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
