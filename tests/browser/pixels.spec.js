// Strokes teach masks that are finer than patches, and a class's sensitivity moves them.
import { readFileSync } from "node:fs";
import { expect, test, textonic } from "./app.js";
import { tintOf } from "./canvas.js";
import { png, readMask, seededRandom, shareEqual, upload, writeTree } from "./pictures.js";

const SIDE = 384;
const SPACING = 32;
const SPOTS = Array.from({ length: 144 }, (_, at) => [at % 12, Math.floor(at / 12)].map((n) => SPACING * n + 16));

/** Dark spots about eight pixels across, with soft edges, on a noisy ground. */
function micrograph(ground, seed) {
  const random = seededRandom(seed);
  return png(SIDE, SIDE, (x, y) => {
    const apart = Math.hypot((x % SPACING) - 15.5, (y % SPACING) - 15.5);
    return Math.round(ground - 40 / (1 + Math.exp(apart - 4)) + random(17) - 8);
  });
}

const area = (mask) => mask.filter((id) => id === 2).length;
const share = (point) => point.map((at) => at / SIDE);

test("strokes find small spots at another exposure, and the slider reaches the screen and the model", async ({
  app,
  page,
}) => {
  const bright = micrograph(190, 2);
  await app.add([upload("a.png", micrograph(90, 1)), upload("b.png", bright)]);
  await app.show("a.png");
  await app.name("ground");
  await app.press("b");
  await page.getByRole("slider", { name: "Size" }).fill("2");
  for (const y of [64, 151, 264]) await app.drag("image", share([30, y]), share([350, y]));
  await app.name("spot");
  for (const spot of [SPOTS[13], SPOTS[40], SPOTS[79], SPOTS[118]]) await app.drag("image", share(spot));

  await app.show("b.png");
  const shown = await app.image([SIDE, SIDE]);
  await app.choose("Overlay", "Image only");
  await app.idle();
  const [bare, palette] = [await app.image([SIDE, SIDE]), await app.palette()];
  await app.choose("Overlay", "Result");
  const tints = (points) => new Set(points.map((point) => tintOf(bare.at(...point), shown.at(...point), palette)));
  expect(tints(SPOTS)).toEqual(new Set(["spot"]));
  expect(tints(SPOTS.map(([x, y]) => [x + 11, y]))).toEqual(new Set(["ground"]));

  const exported = async () => readMask((await app.export("Download masks")).unzip()["masks/b.png"]).mask;
  const usual = await exported();
  const before = await app.pixels("image");
  const slider = page.getByRole("slider", { name: "Sensitivity to spot" });
  await slider.evaluate((input) => {
    input.value = "5";
    input.dispatchEvent(new Event("input", { bubbles: true }));
  });
  await expect.poll(() => app.pixels("image"), { message: "it moves while it is held" }).not.toBe(before);
  await slider.fill("8");
  await app.idle();
  const wider = await exported();
  expect(area(wider)).toBeGreaterThan(1.15 * area(usual));

  await app.press("Control+z");
  await expect(slider).toHaveValue("0");
  expect(await app.pixels("image"), "one step undoes the whole drag").toBe(before);
  await app.press("Control+Shift+z");
  await app.open();
  const model = await app.export("Download model");
  const folder = writeTree(`${app.folder}/new`, { "b.png": bright });
  textonic("predict", model.path, folder, "-o", `${app.folder}/out`);
  expect(shareEqual(readMask(readFileSync(`${app.folder}/out/masks/b.png`)).mask, wider)).toBeGreaterThan(0.9999);
});
