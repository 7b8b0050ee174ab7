// The Live tab, on Chromium's file-backed camera.
import { readFileSync } from "node:fs";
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
  "three materials are taught, classified, corrected and exported as a page",
  CAMERA,
  async ({ app, page, browser }) => {
    await app.click("Use the camera");
    for (const name of MATERIALS) await app.name(name);
    await page.getByTestId("start-camera").click();
    for (const name of MATERIALS) {
      const button = app.button(`Hold to record ${name}`);
      await button.hover();
      await turnsTo(page, name);
      await page.waitForTimeout(250);
      await page.mouse.down();
      await page.waitForTimeout(1500);
      await page.mouse.up();
      await expect(page.locator(".rows li", { hasText: name })).toContainText(/([3-9]|\d\d) images/);
    }
    await app.idle();
    const count = async () => parseInt(await page.getByTestId("image-count").textContent());
    const taught = await count();

    for (const [index, name] of SHOWN.entries()) {
      await turnsTo(page, name);
      await expect(page.getByTestId("verdict")).toHaveText(MATERIALS[index] ?? "Unknown", { timeout: 2800 });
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
    const exported = await serve(writeTree(`${app.folder}/kit`, kit));
    await page.close();
    const visitor = await browser.newPage();
    await visitor.goto(exported.url);
    for (const name of MATERIALS) {
      await turnsTo(visitor, name);
      await expect(visitor.getByRole("heading")).toContainText(name, { timeout: 2800 });
    }
    await visitor.close();
    exported.close();
  },
);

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
  await app.tab("Label");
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
