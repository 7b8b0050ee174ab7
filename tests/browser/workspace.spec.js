// The workspace: the jobs, naming at the selection, room for the image, its shapes and its overlay.
import { expect, test } from "./app.js";
import { distance, grid } from "./canvas.js";
import { MATERIALS, png, greyOf, readMask, sample, scene, upload } from "./pictures.js";

const SCENE = [256, 160];
const widthOf = async (page, region) =>
  (await page.getByRole("region", { name: region, exact: true }).boundingBox()).width;

/** One scene with a class on its first band and another on its second. */
async function withTwoClasses(app) {
  await app.add([upload("a.png", scene(0)), upload("b.png", scene(1))]);
  for (const [name, x] of [
    ["brick", 0.15],
    ["grass", 0.5],
  ]) {
    await app.drag("image", [x, 0.3], [x, 0.7]);
    await app.page.keyboard.type(name);
    await app.press("Enter");
  }
}

test("the job that is chosen decides what a sample is", async ({ app, page }) => {
  const files = MATERIALS.flatMap((name) => [0, 1, 2].map((n) => upload(`${name}${n}.png`, sample(name, n))));
  await app.click("Segment images");
  await app.add(files);
  await expect(page.locator("footer .totals")).toContainText("patches");
  await expect(app.button("Brush (B)")).toBeVisible();

  await page.getByTitle("Projects").click();
  await app.click("New project");
  await app.click("Sort images");
  await app.add(files);
  await expect(page.locator("footer .totals")).toHaveText("9 images");
  await expect(app.button("Brush (B)")).toHaveCount(0);
});

test("the camera's example plays without a camera, and what it was not taught raises an alarm @camera", async ({
  app,
  page,
}) => {
  await app.click("Try the Belt example");
  for (const verdict of ["grass", "gravel", "Unknown"]) await expect(page.getByTestId("verdict")).toHaveText(verdict);
  await expect(page.getByTestId("alarms").locator("img").first()).toBeInViewport();
});

test("letters name the selection, beside it, and run no shortcut", async ({ app, page }) => {
  await app.example("Materials");
  await app.drag("map", [0.1, 0.1], [0.3, 0.1]);
  const count = await app.selected();
  const box = await page.getByRole("group", { name: "Name it" }).boundingBox();
  const [x, y] = await app.at("map", [0.2, 0.1]);
  expect([x > box.x, x < box.x + box.width, box.y > y, box.y < y + 60]).toEqual([true, true, true, true]);

  await page.keyboard.type("dregs x2");
  await app.press("Enter");
  expect(await app.classNames()).toEqual(["dregs x2", "Ignored"]);
  expect(await app.counts()).toEqual([count, 0]);
  await expect(app.button("Select patches (V)")).toHaveAttribute("aria-pressed", "true");
  await expect(page.getByTestId("map")).toBeFocused();

  await app.drag("map", [0.9, 0.9]);
  const more = await app.selected();
  await page.keyboard.type("moss");
  await app.press("Escape");
  expect([await app.classNames(), await app.selected()]).toEqual([["dregs x2", "Ignored"], more]);
  await app.click("Label as dregs x2");
  expect(await app.counts()).toEqual([count + more, 0]);

  await app.drag("map", [0.9, 0.1]);
  const last = await app.selected();
  await page.getByRole("textbox", { name: "Name the selection" }).press("1");
  await expect.poll(() => app.counts(), "a number in the box is that class").toEqual([count + more + last, 0]);
});

test("the divider and the maximisers share out the room", async ({ app, page }) => {
  await app.example("Materials");
  const both = (await widthOf(page, "Map")) + (await widthOf(page, "Image"));
  const divider = page.getByRole("separator", { name: "Width of the map" });
  const { x } = await page.getByRole("region", { name: "Map", exact: true }).boundingBox();
  await divider.hover();
  await page.mouse.down();
  await page.mouse.move(x + 0.3 * both, 400);
  await page.mouse.up();
  expect((await widthOf(page, "Image")) / both).toBeCloseTo(0.7, 1);
  await divider.press("ArrowRight");
  await expect(divider).toHaveAttribute("aria-valuenow", "35");

  await app.click("Maximise the image");
  await expect(page.getByTestId("map")).toBeHidden();
  expect(await widthOf(page, "Image")).toBeGreaterThan(both);
  await app.click("Maximise the image");
  await app.click("Maximise the map");
  await expect(page.getByTestId("image")).toBeHidden();
});

test("a rectangle and a polygon label exactly what they enclose", async ({ app, page }) => {
  await app.add([
    upload(
      "a.png",
      png(200, 200, (x, y) => greyOf("grass", x, y)),
    ),
  ]);
  await app.name("one");
  await app.press("r");
  await app.drag("image", [0.1, 0.1], [0.4, 0.3]);
  await app.name("two");
  await app.click("Polygon (P)");
  for (const corner of [
    [0.5, 0.5],
    [0.9, 0.5],
    [0.1, 0.9],
  ])
    await app.drag("image", corner);
  await app.press("Backspace");
  await app.drag("image", [0.5, 0.9]);
  await app.press("Enter");

  const zip = await app.export("Download masks", async () => {
    await page.getByText("What goes in the zip").click();
    await app.choose("Made from", "My labels alone");
  });
  const { mask } = readMask(zip.unzip()["masks/a.png"]);
  const count = (id) => mask.filter((own) => own === id).length;
  expect([count(1) / (60 * 40), count(2) / ((80 * 80) / 2)]).toEqual([expect.closeTo(1, 1), expect.closeTo(1, 1)]);
  expect([mask[110 * 200 + 110], mask[170 * 200 + 170] === 2]).toEqual([2, false]);
  await app.press("Escape", "Control+z");
  await expect(page.getByRole("status").filter({ hasText: "Undone" })).toHaveText("Undone: Polygon.");
});

test("the overlay fades, shrinks to outlines, and lifts while H is held", async ({ app, page }) => {
  await withTwoClasses(app);
  await page.mouse.move(0, 0);
  // The scene is grey, so any colour is the overlay's.
  const tinted = async () => {
    const shown = await app.image(SCENE);
    const colours = grid(SCENE, 24).map((point) => shown.at(...point));
    return colours.filter((colour) => distance(colour, [colour[1], colour[2], colour[0]]) > 8).length / colours.length;
  };
  await expect.poll(tinted).toBeGreaterThan(0.85);
  await page.keyboard.down("h");
  await expect.poll(tinted).toBe(0);
  await page.keyboard.up("h");
  await expect.poll(tinted).toBeGreaterThan(0.85);

  await app.within(page.getByLabel("Outlines only"), (box) => box.check());
  await expect.poll(tinted).toBeLessThan(0.4);
  expect(await tinted()).toBeGreaterThan(0);
  await app.within(page.getByLabel("Outlines only"), (box) => box.uncheck());
  await app.within(page.getByRole("slider", { name: "Opacity", includeHidden: true }), (slider) => slider.fill("0"));
  await expect.poll(tinted).toBeLessThan(0.4);
});

test("zoom reaches single pixels of the original, and outlasts a look at other images", async ({ app, page }) => {
  const stripes = png(2400, 1600, (x, y) => (Math.abs(y - 800) < 40 ? 255 * (x & 1) : greyOf("gravel", x, y)));
  await app.add([upload("a.png", stripes), upload("b.png", scene(0))]);
  await page.mouse.move(...(await app.at("image", [0.5, 0.5])));
  for (let turn = 0; turn < 12; turn++) await page.mouse.wheel(0, -600);
  await page.mouse.move(0, 0);
  const greys = async () => {
    const shown = await app.image([1, 1]);
    return Array.from({ length: 200 }, (_, at) => shown.at(0.1 + at / 250, 0.5)[0]);
  };
  const isSharp = async () => (await greys()).filter((grey) => grey === 0 || grey === 255).length;
  await expect.poll(isSharp).toBeGreaterThan(190);
  const zoomed = await greys();
  expect(new Set(zoomed)).toContain(0);

  await app.press("a");
  for (const tile of (await page.locator(".tiles li").all()).slice(0, 24)) await tile.hover();
  await page.mouse.move(0, 0);
  await app.press("Escape");
  await app.show("b.png");
  await app.show("a.png");
  await expect.poll(greys).toEqual(zoomed);
});

test("at 1280 by 720 toolbars fit, menus are whole and give the focus back, and notices cover nothing", async ({
  app,
  page,
}) => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await withTwoClasses(app);
  await app.press("b");
  for (const bar of await page.locator(".label-tab .toolbar").all()) {
    expect(await bar.evaluate((own) => [own.scrollWidth - own.clientWidth, own.clientHeight < 50])).toEqual([0, true]);
  }
  const outlines = await page
    .locator(".label-tab .toolbar .icon path")
    .evaluateAll((all) => all.map((own) => own.getAttribute("d")));
  // Only the two maximisers do the same.
  expect(outlines.length - new Set(outlines).size).toBe(1);

  for (const summary of await page.locator(".label-tab .toolbar summary").all()) {
    await summary.click();
    for (const item of await page.locator(".menu[open] > div > *").all())
      await expect(item).toBeInViewport({ ratio: 0.99 });
    await app.press("Tab", "Escape");
    await expect(summary).toBeFocused();
  }
  await app.menu("Image", "Exclude this image");
  await expect(page.locator(".viewer summary", { hasText: "Image" })).toBeFocused();

  await app.add([upload("bad.png", "text")]);
  const [screen, alert] = [await page.locator("#screen").boundingBox(), await page.getByRole("alert").boundingBox()];
  expect(alert.y).toBeGreaterThanOrEqual(screen.y + screen.height);
});

test("undo says what it undid and turns to it, and Escape keeps an old name", async ({ app, page }) => {
  await withTwoClasses(app);
  await app.press("b");
  await app.drag("image", [0.8, 0.3], [0.8, 0.7]);
  await app.show("b.png");
  await app.press("Control+z");
  await expect(app.notices()).toContainText("Undone: Brush");
  await expect(page.locator(".viewer .name")).toHaveText("a.png");

  await page.getByTitle("Projects").click();
  const name = page.getByRole("textbox", { name: "This project's name" });
  await name.fill("mistake");
  await app.press("Escape", "Escape");
  await expect(page.getByTitle("Projects")).toHaveText("Untitled project");
});

test("files are in the order in which people count", async ({ app, page }) => {
  await app.add([10, 2, 1].map((n) => upload(`part${n}.png`, scene(n))));
  const names = await page.locator(".images .image").evaluateAll((all) => all.map((own) => own.ariaLabel));
  expect(names).toEqual(["part1.png", "part2.png", "part10.png"]);
});

test("the list of images fills a window that has grown", async ({ app, page }) => {
  await page.setViewportSize({ width: 1280, height: 560 });
  await app.add(Array.from({ length: 60 }, (_, n) => upload(`${n}.png`, sample(MATERIALS[n % 3], Math.floor(n / 3)))));
  await expect(app.button("59.png")).toHaveCount(0);
  await page.setViewportSize({ width: 1280, height: 2400 });
  await expect(app.button("59.png")).toBeInViewport();
});

test("the map is two keys from the top of the page", async ({ app, page }) => {
  await app.example("Materials");
  await app.open();
  await app.press("Tab", "Enter");
  await expect(page.getByTestId("map")).toBeFocused();
});
