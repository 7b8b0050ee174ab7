// The Live tab, on Chromium's file-backed camera.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { PNG } from "pngjs";
import { crc32 } from "node:zlib";
import { expect, rows, test, textonic } from "./app.js";
import { Snapshot, distance, recordTexts } from "./canvas.js";
import {
  MATERIALS,
  bandOf,
  classFolders,
  greyOf,
  png,
  sample,
  scene,
  sceneMask,
  upload,
  writeTree,
  writeVideo,
} from "./pictures.js";
import { chromiumOptions, fakeCamera, serve } from "./site.js";

const SHOWN = [...MATERIALS, "checks"];
/** From a camera that has just started, this order does not wait for the video to come round again. */
const AFTER_START = [...SHOWN.slice(1), SHOWN[0]];
const video = writeVideo(`target/camera/${process.env.TEST_PARALLEL_INDEX}.y4m`, SHOWN, 45);
test.use({ launchOptions: chromiumOptions(...fakeCamera(video)) });

/** For the tests that follow the video as it plays in real time, where a stalled machine can miss a scene. */
const CAMERA = { tag: "@camera" };

/** Waits until the camera turns to the material, which the grey in its corner tells. */
async function turnsTo(page, material) {
  const shows = ([index, expected]) => {
    const context = new OffscreenCanvas(4, 4).getContext("2d");
    const video = document.querySelector("video");
    context.drawImage(video, 0, 0);
    return video.readyState > 1 && (Math.round(context.getImageData(2, 2, 1, 1).data[0] / 60) === index) === expected;
  };
  for (const expected of [false, true])
    await page.waitForFunction(shows, [SHOWN.indexOf(material), expected], { polling: 30 });
}

async function record(app, materials) {
  const { page } = app;
  for (const name of materials) {
    await app.button(`Hold to record ${name}`).hover();
    await turnsTo(page, name);
    await page.waitForTimeout(250);
    await page.mouse.down();
    await page.waitForTimeout(1500);
    await page.mouse.up();
    await expect(page.locator(".rows li", { hasText: name })).toContainText(/([3-9]|\d\d) images/);
  }
  await app.idle();
}

function trainOnSavedFrames(folder, materials) {
  const frame = (name, n) => [`${name}/${n}.png`, png(320, 240, (x, y) => greyOf(name, x + 24 * n, y + 30 * n))];
  writeTree(
    `${folder}/frames`,
    Object.fromEntries(materials.flatMap((name) => [0, 1, 2, 3, 4, 5, 6].map((n) => frame(name, n)))),
  );
  textonic("train", `${folder}/frames`, "--scale", "200", "-o", `${folder}/model.textonic`);
  return `${folder}/model.textonic`;
}

test(
  "three materials are taught through a region, classified, corrected and exported as a page",
  CAMERA,
  async ({ app, page, browser }) => {
    await app.click("Use the camera");
    for (const name of MATERIALS) await app.name(name);
    await app.click("Middle only");
    await page.getByTestId("start-camera").click();
    await record(app, MATERIALS);
    const count = async () => parseInt(await page.getByTestId("image-count").textContent());
    const taught = await count();

    await app.click("Whole frame");
    await expect(app.button("Put it back")).toBeVisible();
    await app.press("Control+z");
    await app.open();
    await app.tab("Live");
    await expect(app.button("Whole frame")).toBeVisible();
    await page.getByTestId("start-camera").click();
    for (const name of AFTER_START) {
      await turnsTo(page, name);
      await expect(page.getByTestId("verdict")).toHaveText(name === "checks" ? "Unknown" : name, { timeout: 2800 });
      if (name === "checks") await expect(page.locator("ul.bars .count")).toHaveText(["–", "–", "–"]);
    }
    await expect(page.getByTestId("alarms").getByRole("img").first()).toBeVisible();
    const kit = (await app.export("Download page")).unzip();

    await turnsTo(page, "checks");
    await page.waitForTimeout(300);
    await page.keyboard.press("1");
    await expect.poll(count).toBe(taught + 1);
    await app.idle();
    await turnsTo(page, "checks");
    await expect(page.getByTestId("verdict")).toHaveText("brick", { timeout: 2800 });

    await app.tab("Results");
    await expect(page.getByRole("main")).toContainText("stretches");
    const folder = writeTree(`${app.folder}/kit`, kit);
    const exported = await serve(folder);
    await page.close();
    const visitor = await browser.newPage();
    const heading = visitor.getByRole("heading");
    await visitor.goto(pathToFileURL(`${folder}/index.html`).href);
    for (const name of AFTER_START) {
      await turnsTo(visitor, name);
      await expect(heading).toHaveText(name === "checks" ? "Unknown" : new RegExp(`^${name} \\d+%`), { timeout: 2800 });
    }

    await visitor.goto(exported.url);
    await expect(heading).toContainText("%");
    await visitor.locator("video").evaluate((own) => own.srcObject.getTracks()[0].dispatchEvent(new Event("ended")));
    await expect(heading).toHaveText("Stopped");
    await expect(visitor.getByRole("alert")).toContainText("unplugged");
    await visitor.addInitScript(() => {
      navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("", "NotAllowedError"));
    });
    await visitor.getByRole("button", { name: "Start again" }).click();
    await expect(visitor.getByRole("alert")).toContainText("Allow it");
    const alone = writeTree(`${app.folder}/alone`, { "index.html": kit["index.html"] });
    await visitor.goto(pathToFileURL(`${alone}/index.html`).href);
    await expect(visitor.getByRole("alert")).toContainText("Unzip");
    await visitor.close();
    exported.close();
  },
);

test("a material that is taught after a click of paint is recognised", CAMERA, async ({ app, page }) => {
  await app.click("Use the camera");
  for (const name of MATERIALS) await app.name(name);
  await page.getByTestId("start-camera").click();
  await record(app, MATERIALS);
  await app.choose("Repaint boundaries with", "gravel");
  await page.getByTestId("live-map").scrollIntoViewIfNeeded();
  await app.drag("live-map", [0.55, 0.55]);
  await expect(app.button("Undo")).toHaveAttribute("title", /paint/i);
  await app.name("checks");
  await record(app, ["checks"]);
  for (const name of AFTER_START) {
    await turnsTo(page, name);
    await expect(page.getByTestId("verdict")).toHaveText(name, { timeout: 2800 });
  }
});

test("a model of saved images reads the camera, is repainted, and its log is kept", CAMERA, async ({ app, page }) => {
  await app.tab("Live");
  await page.getByTestId("open-model").setInputFiles(trainOnSavedFrames(app.folder, MATERIALS));
  await page.getByTestId("start-camera").click();
  for (const name of MATERIALS) {
    await turnsTo(page, name);
    await expect(page.getByTestId("verdict")).toHaveText(name, { timeout: 2800 });
  }
  await app.choose("Repaint boundaries with", "gravel");
  await page.getByTestId("live-map").scrollIntoViewIfNeeded();
  const lines = [0.1, 0.25, 0.4, 0.6, 0.75, 0.9].flatMap((y) => [0.05, 0.35, 0.65, 0.95].map((x) => [x, y]));
  await app.drag("live-map", ...lines);
  await turnsTo(page, "brick");
  await page.waitForTimeout(1200);
  await expect(page.locator("ul.bars li", { hasText: "gravel" })).toContainText(/(9\d|100)%/, { timeout: 500 });

  await page.evaluate(() =>
    new Promise((done) => setTimeout(done, 0)).then(() => {
      for (const start = Date.now(); Date.now() - start < 3500;);
    }),
  );
  await page.waitForTimeout(1500);
  await app.click("Stop");
  await app.open();
  await app.tab("Live");
  const log = rows((await app.download(() => app.button("Download the log").click())).bytes);
  expect(log[0].slice(0, 3)).toEqual(["time", "event", "class"]);
  expect(log.map((row) => row[1].replace(/ of.*/, ""))).toEqual(
    expect.arrayContaining(["start", "reading", "gap", "stop"]),
  );
  expect(log.map((row) => row[2])).toEqual(expect.arrayContaining(MATERIALS));

  await app.add([upload("scene.png", scene(0))]);
  await app.add((await app.export("Download project")).path);
  await app.open();
  await app.tab("Live");
  expect(rows((await app.download(() => app.button("Download the log").click())).bytes)).toEqual(log);
});

test("one class tells good from unknown, and a lasting drift raises a notice", CAMERA, async ({ app, page }) => {
  await app.tab("Live");
  await page.getByTestId("open-model").setInputFiles(trainOnSavedFrames(app.folder, ["grass"]));
  await page.getByTestId("start-camera").click();
  for (const [name, verdict] of [
    ["grass", "grass"],
    ["checks", "Unknown"],
  ]) {
    await turnsTo(page, name);
    await expect(page.getByTestId("verdict")).toHaveText(verdict, { timeout: 2800 });
  }
  await app.drag("live-overlay", [0.4, 0.4], [0.55, 0.55]);
  await expect(app.button("Whole frame")).toBeVisible();
  await app.alerts("unlike");

  await app.add([upload("scene.png", scene(0))]);
  await expect(app.button("Close it"), "the project's first images end the model file's turn").toHaveCount(0);
  await expect(app.button("Middle only")).toBeVisible();
});

test("a patch model overlays a video file with its area shares", async ({ app, page }) => {
  const files = [0, 1, 2, 4].flatMap((n) => [
    [`images/${n}.png`, scene(n)],
    [`masks/${n}.png`, sceneMask(n)],
  ]);
  textonic("train", writeTree(`${app.folder}/scenes`, Object.fromEntries(files)), "-o", `${app.folder}/model`);
  const film = await page.evaluate(
    async (bytes) => {
      const picture = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 160 });
      const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm", videoBitsPerSecond: 2e7 });
      const drawing = setInterval(() => canvas.getContext("2d").drawImage(picture, 0, 0), 30);
      recorder.start();
      setTimeout(() => recorder.stop(), 1500);
      const { data } = await new Promise((done) => (recorder.ondataavailable = done));
      clearInterval(drawing);
      return [...new Uint8Array(await data.arrayBuffer())];
    },
    [...scene(5)],
  );
  await app.tab("Live");
  await page.getByTestId("open-model").setInputFiles(`${app.folder}/model`);
  await page.getByTestId("open-video").setInputFiles(upload("notes.webm", "not a film"));
  await app.alerts("notes.webm");
  await page.getByTestId("open-video").setInputFiles(upload("film.webm", film));
  await expect(page.locator("ul.bars .count")).toHaveText([/^[23]\d%/, /^[67]\d%/, /^\d%/]);
  const palette = await app.colours("ul.bars .bar i");
  const columns = [40, 128, 216];
  const overlaid = async () => {
    const overlay = await Snapshot.of(page.getByTestId("live-overlay"), [256, 160]);
    return columns.map((x) => palette.findIndex((colour) => distance(colour, overlay.at(x, 80)) < 4));
  };
  await expect.poll(overlaid).toEqual(columns.map((x) => bandOf(5, x)));

  await page
    .getByTestId("open-model")
    .setInputFiles(upload("cut.textonic", readFileSync(`${app.folder}/model`).subarray(0, 999)));
  await app.alerts("cut.textonic", "damaged");
});

test("Stop and leaving the tab release the camera, and switching windows does not", async ({ app, page, context }) => {
  await app.tab("Live");
  const start = async () => {
    await page.getByTestId("start-camera").click();
    const track = await page.waitForFunction(() => document.querySelector("video").srcObject?.getTracks()[0]);
    await expect(page.getByText("Waiting for the camera")).toHaveCount(0);
    return { state: () => track.evaluate((own) => own.readyState), track };
  };
  let camera = await start();
  await (await context.newPage()).bringToFront();
  await page.bringToFront();
  expect(await camera.state()).toBe("live");
  await app.click("Stop");
  expect(await camera.state()).toBe("ended");
  camera = await start();
  await app.tab("Start");
  expect(await camera.state()).toBe("ended");
  await app.tab("Live");
  await (await start()).track.evaluate((own) => own.dispatchEvent(new Event("ended")));
  await app.alerts("unplugged");
});

test("each reason for having no camera says what to do", async ({ app, page }) => {
  await app.tab("Live");
  for (const [name, advice] of [
    ["NotAllowedError", "Allow"],
    ["NotFoundError", "Plug"],
    ["NotReadableError", "other program"],
  ]) {
    await page.evaluate(
      (name) => void (navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("", name))),
      name,
    );
    await page.getByTestId("start-camera").click();
    await app.alerts(advice);
  }
  await page.evaluate(() => void Object.defineProperty(window, "isSecureContext", { value: false }));
  await page.getByTestId("start-camera").click();
  await app.alerts("HTTPS");
});

test("saved images are played on the map of the SOM that classifies them", async ({ app, page }) => {
  await page.evaluate(recordTexts);
  await app.addFolder("materials", classFolders(8));
  await app.tab("Results");
  await app.choose("Method", "Self-organizing map (fastest)");
  await page.getByText("Parameters").click();
  await app.fill("Width, in nodes", "4");
  await app.tab("Live");
  const hitsIn = async (view) => {
    await app.choose("Show", view);
    await app.idle();
    const texts = await page.getByTestId("live-map").evaluate((canvas) => canvas.texts);
    return texts.reduce((sum, text) => sum + Number(text), 0);
  };
  expect(await hitsIn("Training hits")).toBe(24);
  expect(await hitsIn("Pictures")).toBe(0);
  expect(await hitsIn("Live hits")).toBe(0);

  const stills = [20, 21, 22].map((number) => upload(`${number}.png`, sample("brick", number)));
  await page.getByTestId("open-video").setInputFiles(stills);
  await expect(page.getByTestId("frames-classified")).toHaveText("3");
  await expect(page.getByTestId("start-camera")).toBeVisible();
  expect(await hitsIn("Live hits"), "their hits stay on the map").toBe(3);
  await page.getByTestId("open-video").setInputFiles(upload("broken.png", "not an image"));
  await app.alerts("broken.png");
});

/** An uncompressed grey TIFF with a page of 96 by 96 pixels for each material. */
function stack(materials) {
  const pageBytes = 96 * 96 + 2 + 8 * 12 + 4;
  const file = Buffer.alloc(8 + materials.length * pageBytes);
  file.write("II*\0");
  let link = 4;
  for (const [index, material] of materials.entries()) {
    const start = 8 + index * pageBytes;
    for (let at = 0; at < 96 * 96; at++) file[start + at] = greyOf(material, at % 96, Math.floor(at / 96));
    file.writeUInt32LE(start + 96 * 96, link);
    link = file.writeUInt16LE(8, start + 96 * 96);
    const tags = { 256: 96, 257: 96, 258: 8, 259: 1, 262: 1, 273: start, 278: 96, 279: 96 * 96 };
    for (const [tag, value] of Object.entries(tags)) {
      for (const word of [Number(tag), 3, 1, 0, value, 0]) link = file.writeUInt16LE(word, link);
    }
  }
  return file;
}

/** The PNG with a note that its values are linear, for which a browser would brighten it. */
function withLinearGamma(file) {
  const chunk = Buffer.from("\0\0\0\x04gAMA\0\x01\x86\xa0\0\0\0\0", "latin1");
  chunk.writeUInt32BE(crc32(chunk.subarray(4, 12)), 12);
  return Buffer.concat([file.subarray(0, 33), chunk, file.subarray(33)]);
}

/** Twelve bits in a file of sixteen, which a browser would show all but black. */
function twelveBits(material) {
  const values = Uint16Array.from({ length: 96 * 96 }, (_, at) => 16 * greyOf(material, at % 96, Math.floor(at / 96)));
  const options = { bitDepth: 16, colorType: 0, inputColorType: 0, inputHasAlpha: false };
  return PNG.sync.write({ width: 96, height: 96, data: Buffer.from(values.buffer) }, options);
}

test("each played image gets one named reading, the same as from the command", async ({ app, page }) => {
  await app.addFolder("materials", classFolders(8));
  await app.tab("Live");
  await app.click("Middle only");
  const isInMiddle = (at) => at >= 48 && at < 144;
  const files = {
    "a-frame.png": png(192, 192, (x, y) => greyOf(isInMiddle(x) && isInMiddle(y) ? "grass" : "checks", x - 48, y - 48)),
    "b-broken.png": Buffer.from("not an image"),
    "c-cut-short.png": sample("brick", 0).subarray(0, 999),
    "d-deep.png": twelveBits("gravel"),
    "e-gamma.png": withLinearGamma(sample("brick", 1)),
    "f-stack.tif": stack(["checks", "checks", "grass"]),
  };
  const play = (names) => page.getByTestId("open-video").setInputFiles(names.map((name) => upload(name, files[name])));
  await play(Object.keys(files));
  await app.alerts("b-broken.png");
  await app.alerts("c-cut-short.png");
  await expect(page.getByTestId("start-camera")).toBeVisible();
  const log = rows((await app.download(() => app.button("Download the log").click())).bytes);
  const events = (name) => log.filter(([, event]) => event === name);
  const readings = events("reading").map(([, , name, share, unknown, , image]) => ({ image, name, share, unknown }));
  expect(readings.map(({ image, name }) => `${image} ${name}`)).toEqual([
    "a-frame.png grass",
    "d-deep.png gravel",
    "e-gamma.png brick",
    "f-stack.tif#1 Unknown",
    "f-stack.tif#2 Unknown",
    "f-stack.tif#3 grass",
  ]);
  expect(events("alarm").map((row) => row.at(-1))).toEqual(["f-stack.tif#1", "f-stack.tif#2"]);

  const model = await app.export("Download model");
  const sound = Object.entries(files).filter(([name]) => !/^[bc]-/.test(name));
  const folder = writeTree(`${app.folder}/played`, Object.fromEntries(sound));
  textonic("predict", model.path, folder, "-o", `${app.folder}/out`);
  const [, ...predictions] = rows(readFileSync(`${app.folder}/out/predictions.csv`));
  expect(predictions.map(([, , , unknown]) => unknown)).toEqual(readings.map(({ unknown }) => unknown));
  for (const [index, [, label, confidence, unknown]] of predictions.entries()) {
    const { name, share } = readings[index];
    expect([name, share && Number(share)]).toEqual(
      unknown === "1" ? ["Unknown", ""] : [label, expect.closeTo(Number(confidence), 2)],
    );
  }

  // The key is pressed from within the page, as the image is in view for half a second only.
  const alarms = page.getByTestId("alarms").getByRole("img");
  files["g-checks.png"] = sample("checks", 0);
  const correcting = page.waitForFunction(
    () =>
      document.querySelector("[data-testid=verdict]").textContent === "Unknown" &&
      (document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "1", code: "Digit1", bubbles: true })), true),
  );
  await play(["g-checks.png"]);
  await correcting;
  await expect(page.locator(".rows li", { hasText: "brick" })).toContainText("9 images");
  await expect(alarms, "teaching leaves no alarm of its own").toHaveCount(2);
});
