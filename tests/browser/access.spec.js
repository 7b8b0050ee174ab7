// Everyone can use it: with a screen reader, the keyboard alone, or a finger on a phone.
import AxeBuilder from "@axe-core/playwright";
import { expect, test } from "./app.js";

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 1024],
  ["light", 390],
]) {
  test(`axe finds nothing serious and nothing overflows, ${colorScheme} at ${width} pixels`, async ({ app, page }) => {
    const check = async (screen) => {
      const { violations } = await new AxeBuilder({ page }).analyze();
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      expect
        .soft(
          serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
          screen,
        )
        .toEqual([]);
      const widths = await page.evaluate(() =>
        ["html", "#screen"].map((part) => document.querySelector(part).scrollWidth),
      );
      expect.soft(Math.max(...widths), screen).toBeLessThanOrEqual(width);
    };
    await page.emulateMedia({ colorScheme });
    await app.labelMaterials();
    await app.drag("map", [0.06, 0.06]);
    await page.setViewportSize({ width, height: 800 });
    for (const tab of ["Label", "Compare", "Results", "Measure", "Live"]) {
      await app.tab(tab);
      await check(tab);
    }
    for (const dialog of ["Settings", "Export", "Keys"]) {
      await app.click(dialog);
      await check(dialog);
      await app.press("Escape");
    }
    await page.getByTitle("Projects").click();
    await check("Projects");
    await app.click("New project");
    await app.tab("Start");
    await check("Welcome");
  });
}

test("the whole walk can be done from the keyboard", async ({ app, page }) => {
  const tabTo = async (target) => {
    for (let step = 0; step < 60 && !(await target.evaluate((one) => one === document.activeElement)); step++)
      await page.keyboard.press("Tab");
    await expect(target).toBeFocused();
  };
  await tabTo(app.button("Try the Landscapes example"));
  await app.press("Enter");
  await tabTo(page.getByTestId("map"));
  await app.press("Space", ...Array(11).fill("Shift+ArrowDown"));
  await expect(page.locator(".map .readout")).toContainText("patch");
  await app.press("n", "a", "Enter", ...Array(11).fill("ArrowRight"), "Space", ...Array(11).fill("Shift+ArrowUp"), "2");
  const [first, second] = await app.counts();
  expect(Math.min(first, second)).toBeGreaterThan(100);
  await app.press("Space", "Enter");
  await expect(page.getByTestId("map")).toBeFocused();
  await app.press("Escape");
  await app.press("?");
  await expect(page.getByRole("dialog")).toContainText("Drill down");
  await app.press("Escape");
  await tabTo(app.button("Export"));
  await app.press("Enter");
  await tabTo(app.button("Download masks"));
  expect(Object.keys((await app.download(() => page.keyboard.press("Enter"))).unzip())).toContain("masks/life.png");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 800 }, deviceScaleFactor: 3, hasTouch: true, isMobile: true });

  test("a finger selects and labels, two zoom, and the canvas is sharp", async ({ app, page, context }) => {
    await app.example("Materials");
    const session = await context.newCDPSession(page);
    const touch = async (...steps) => {
      for (const [index, fingers] of [...steps, []].entries()) {
        const touchPoints = await Promise.all(
          fingers.map(async (point, id) => app.at("map", point).then(([x, y]) => ({ x, y, id }))),
        );
        await session.send("Input.dispatchTouchEvent", {
          type: index ? (fingers.length ? "touchMove" : "touchEnd") : "touchStart",
          touchPoints,
        });
      }
      await app.idle();
    };
    await touch([[0.06, 0.06]], [[0.06, 0.5]], [[0.06, 0.9]]);
    const chosen = await app.selected();
    expect(chosen).toBeGreaterThan(50);
    await touch(
      [
        [0.4, 0.5],
        [0.6, 0.5],
      ],
      [
        [0.2, 0.5],
        [0.8, 0.5],
      ],
    );
    await expect(app.button("Show all")).toBeVisible();
    expect(await app.selected()).toBe(chosen);
    await app.button("Show all").tap();
    await touch([[0.94, 0.06]], [[0.94, 0.5]]);
    const both = await app.selected();
    expect(both, "a swipe adds to the selection").toBeGreaterThan(chosen);
    await app.fill("Name the selection", "brick");
    expect(await app.counts()).toEqual([both, 0]);
    expect(
      await page.getByTestId("map").evaluate((canvas) => canvas.width / canvas.getBoundingClientRect().width),
    ).toBeCloseTo(3, 1);
  });

  test("the map, the image and the classes are a tap apart, upright and on its side", async ({ app, page }) => {
    await app.example("Materials");
    const panels = {
      Image: page.getByTestId("image"),
      "Classes and files": page.locator(".classes"),
      Map: page.getByTestId("map"),
    };
    for (const size of [
      { width: 390, height: 844 },
      { width: 844, height: 390 },
    ]) {
      await page.setViewportSize(size);
      for (const [name, panel] of Object.entries(panels)) {
        await page.getByRole("group", { name: "Panel" }).getByRole("button", { name }).tap();
        await expect(panel).toBeInViewport({ ratio: 0.99 });
      }
      await expect(app.button("Help me label")).toBeInViewport({ ratio: 1 });
    }
  });
});
