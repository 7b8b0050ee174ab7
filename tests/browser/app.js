// The page as a person uses it. Every test also fails on a console message, an error, or a request to another origin.
import { test as base, expect } from "@playwright/test";
import { unzipSync } from "fflate";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Snapshot, parseColour } from "./canvas.js";
import { writeTree } from "./pictures.js";
import { serve } from "./site.js";

export { expect };

export const textonic = (...args) =>
  execFileSync(resolve("target/release/textonic"), args, { stdio: "pipe" }).toString();
export const text = (bytes) => new TextDecoder().decode(bytes);
export const rows = (bytes) =>
  text(bytes)
    .trimEnd()
    .split("\n")
    .map((line) => line.split(","));

/** Run in a page, this turns data saving on. New projects then stay Fast, and the network's download is asked about. */
export const saveData = () => Object.defineProperty(navigator, "connection", { value: { saveData: true } });

export class App {
  constructor(page, url, folder) {
    Object.assign(this, { page, url, folder });
  }

  button = (name) => this.page.getByRole("button", { name, exact: true });
  /** A field in a menu is reached by opening that. */
  async within(field, act) {
    const summary = this.page.locator("details.menu:not([open])", { has: field }).locator("summary");
    await field.last().waitFor({ state: "attached" });
    const menu =
      (await summary.count()) > 0 && !(await field.last().isVisible()) && (await summary.last().elementHandle());
    if (menu) await menu.click();
    await act(field.last());
    if (menu) await menu.evaluate((own) => (own.parentElement.open = false));
  }

  choose = (label, option) =>
    this.within(this.page.locator(`select[aria-label="${label}"]`), (list) => list.selectOption({ label: option }));
  classNames = () => this.page.locator(".classes .name").allTextContents();
  notices = () => this.page.locator("footer");

  /** Waits for an alert with all the words on one line, such as a file's name and a word for the cause. */
  async alerts(...words) {
    const lines = async () => (await this.page.getByRole("alert").allInnerTexts()).join("\n").split("\n");
    const telling = { asymmetricMatch: (line) => words.every((word) => line.includes(word)) };
    await expect.poll(lines, { message: `an alert with ${words.join(", ")}` }).toContainEqual(telling);
  }

  async idle() {
    await expect(this.page.locator("main")).toHaveAttribute("aria-busy", "false", { timeout: 120_000 });
    await expect(this.page.locator(".crash")).toHaveCount(0, { timeout: 100 });
  }

  /** Waits until the network has done its work, and the result is shown. */
  async refined() {
    await this.idle();
    await expect(this.page.locator("main")).not.toHaveAttribute("data-refining", { timeout: 120_000 });
    await this.idle();
  }

  async open() {
    await this.page.goto(this.url);
    await this.idle();
    return this;
  }

  async click(name) {
    await this.button(name).click();
    await this.idle();
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
    await this.idle();
  }

  async tab(name) {
    await this.page.getByRole("tab", { name }).click();
    await this.idle();
  }

  async menu(title, item) {
    await this.page
      .locator("summary", { hasText: new RegExp(`^${title}$`) })
      .first()
      .click();
    await this.click(item);
  }

  /** One of the ways to be helped. */
  async help(way, prepare = () => {}) {
    await this.click("Help me label");
    await prepare();
    await this.click(way);
  }

  /** Shows an image of the project in the viewer. */
  async show(name) {
    await this.page.getByRole("button", { name }).and(this.page.locator(".image")).click();
    await this.idle();
  }

  async example(name) {
    if (!(await this.page.getByRole("dialog", { name: "Examples" }).isVisible())) await this.click("All examples");
    await this.page.getByRole("button", { name: new RegExp(`^${name} `) }).click();
    await this.idle();
  }

  async add(files) {
    await this.page.getByTestId("add-images").setInputFiles(files);
    await this.idle();
  }

  async addFolder(name, files) {
    const input = this.page.getByLabel(/^(Choose|Add) a folder$/).and(this.page.locator("input"));
    await input.setInputFiles(writeTree(`${this.folder}/${name}`, files));
    await this.idle();
  }

  async fill(label, value) {
    await this.page.getByRole("textbox", { name: label }).fill(value);
    await this.press("Enter");
  }

  name = (name) => this.fill("New class", name);

  /** Points are shares of the canvas's middle square, which is where a square map or image is drawn. */
  async at(id, [x, y]) {
    const box = await this.page.getByTestId(id).first().boundingBox();
    const side = Math.min(box.width, box.height);
    return [box.x + box.width / 2 + (x - 0.5) * side, box.y + box.height / 2 + (y - 0.5) * side];
  }

  async drag(id, ...points) {
    await this.page.mouse.move(...(await this.at(id, points[0])));
    await this.page.mouse.down();
    for (const point of points.slice(1)) await this.page.mouse.move(...(await this.at(id, point)), { steps: 5 });
    await this.page.mouse.up();
    await this.idle();
  }

  lasso = (id, [left, top, right, bottom]) => this.drag(id, [left, top], [right, top], [right, bottom], [left, bottom]);

  async selected() {
    return Number((await this.page.getByTestId("selection").textContent()).replace(/\D/g, ""));
  }

  /** How many samples each class has, with "Ignored" last. */
  async counts() {
    return (await this.page.locator(".classes .count").allTextContents()).map((count) =>
      Number(count.replace(/,/g, "")),
    );
  }

  pixels = (id) =>
    this.page
      .getByTestId(id)
      .first()
      .evaluate((canvas) => canvas.toDataURL());

  /** The viewer's canvas, for an image of `size` pixels. */
  image = (size) => Snapshot.of(this.page.getByTestId("image"), size);

  /** The canvas of a SOM of 12 by 12 squares, which is what a new project has. */
  som = () => Snapshot.of(this.page.getByTestId("map"), [12, 12], 6);

  /** The background colours of the elements that match. */
  async colours(selector) {
    const styles = (all) => all.map((one) => getComputedStyle(one).backgroundColor);
    return (await this.page.locator(selector).evaluateAll(styles)).map(parseColour);
  }

  /** Each class's colour by its name. */
  async palette() {
    const colours = await this.colours(".classes kbd");
    return Object.fromEntries((await this.classNames()).slice(0, -1).map((name, index) => [name, colours[index]]));
  }

  /** The SOM's nodes that have patches, each with its place and those patches, from the exported coordinates. */
  async nodes() {
    const table = await this.export("Coordinates CSV", () => this.page.getByText("The map and its numbers").click());
    const nodes = new Map();
    for (const [image, left, top, width, height, label, x, y] of rows(table.bytes).slice(1)) {
      const node = nodes.get(`${x},${y}`) ?? { x: Number(x), y: Number(y), patches: [] };
      const centre = [Number(left) + width / 2, Number(top) + height / 2];
      node.patches.push({ image: image.split("/").at(-1), centre, label });
      nodes.set(`${x},${y}`, node);
    }
    return [...nodes.values()];
  }

  async download(act) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), act()]);
    const path = `${this.folder}/${Date.now()}/${download.suggestedFilename()}`;
    await download.saveAs(path);
    await this.idle();
    const bytes = readFileSync(path);
    return { path, bytes, unzip: () => unzipSync(bytes) };
  }

  async export(name, prepare = () => {}) {
    await this.button("Export").click();
    await prepare();
    return this.download(() => this.button(name).click());
  }

  /** One of the Measure tab's downloads. */
  measurements = (name) => this.download(() => this.menu("Download", name));

  /** Applies the model to new images, and downloads the results once `check` has seen them. */
  async apply(files, check = () => {}) {
    await this.page.getByTestId("apply-model").setInputFiles(files);
    await this.idle();
    await check();
    const results = await this.download(() => this.button("Download the results").click());
    await this.press("Escape");
    return results;
  }

  /** Names brick, grass and gravel by brushing a selection over the Materials example's first image. */
  async labelMaterials() {
    await this.example("Materials");
    for (const [name, from, to] of [
      ["brick", [0.1, 0.15], [0.9, 0.15]],
      ["grass", [0.12, 0.5], [0.12, 0.92]],
      ["gravel", [0.45, 0.75], [0.85, 0.75]],
    ]) {
      await this.drag("image", from, to);
      await this.name(name);
    }
  }
}

export const test = base.extend({
  isMetered: [true, { option: true }],
  site: async ({}, use) => {
    const site = await serve("dist");
    await use(site);
    site.close();
  },
  faults: async ({ context, site }, use) => {
    const faults = [];
    // Reading a canvas back is the tests' own doing.
    context.on("console", (message) => message.text().includes("willReadFrequently") || faults.push(message.text()));
    context.on("weberror", (error) => faults.push(error.error().stack ?? error.error().message));
    context.on(
      "request",
      (request) =>
        /^http/.test(request.url()) &&
        !request.url().startsWith(new URL(site.url).origin) &&
        faults.push(request.url()),
    );
    await use(faults);
    expect(faults).toEqual([]);
  },
  /** The page before it is opened. */
  unopened: async ({ page, context, site, faults, isMetered }, use, info) => {
    if (isMetered) await context.addInitScript(saveData);
    expect(faults).toEqual([]);
    await use(new App(page, site.url, info.outputPath()));
  },
  app: async ({ unopened }, use) => use(await unopened.open()),
});
