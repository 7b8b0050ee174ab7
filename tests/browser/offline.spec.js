// After one visit nothing needs the network, and nothing ever leaves the origin.
import { cpSync, readFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { App, expect, test } from "./app.js";
import { sample, upload } from "./pictures.js";

const stored = (page) => page.waitForFunction(() => navigator.serviceWorker.controller);

test("with the server gone, the app, its examples and its exports all work", async ({ app, page, site, context }) => {
  await stored(page);
  expect((await (await context.newCDPSession(page)).send("Page.getAppManifest")).errors).toEqual([]);
  site.close();
  await context.setOffline(true);
  await app.open();
  await app.labelMaterials();
  expect(Object.keys((await app.export("Download page")).unzip())).toContain("textonic_bg.wasm");
  await app.open();
  await expect(page.getByTestId("image-count")).toHaveText("4 images");
});

test("the first screen works before the workers' code arrives, and work then goes on", async ({
  unopened: app,
  page,
  site,
}) => {
  const [own, workers] = [site.holdBack("app_bg.wasm"), site.holdBack("worker_bg.wasm")];
  const requested = [];
  page.on("request", (request) => requested.push(request.url().split("/").at(-1)));
  await Promise.all([page.goto(app.url), page.waitForRequest("**/app_bg.wasm")]);
  expect(requested, "the page's own code has the network to itself").not.toContain("worker_bg.wasm");
  own.release();
  await app.idle();
  await expect(app.button("Try the Landscapes example")).toBeEnabled();
  await app.click("Keys");
  await expect(page.getByRole("dialog")).toBeVisible();
  await app.press("Escape");

  await page.getByTestId("add-images").setInputFiles(upload("a.png", sample("brick", 0)));
  await expect(page.locator("main")).toHaveAttribute("aria-busy", "true");
  workers.release();
  await app.idle();
  await expect(page.getByTestId("image-count")).toHaveText("1 image");
  await expect(page.getByTestId("map")).toBeVisible();
});

test("an update waits for the open page, which goes on with its own files", async ({ app, page, site, context }) => {
  await stored(page);
  await page.evaluate(() => caches.open("another app"));
  await app.open();
  const [next, old] = [`${app.folder}/next`, readdirSync("dist").find((name) => name.startsWith("code-"))];
  cpSync("dist", next, { recursive: true });
  renameSync(`${next}/${old}`, `${next}/code-next`);
  for (const name of ["index.html", "service-worker.js"])
    writeFileSync(`${next}/${name}`, readFileSync(`${next}/${name}`, "utf8").replaceAll(old.slice(5), "next"));
  site.folder = next;
  await page.evaluate(async () => void (await navigator.serviceWorker.ready).update());
  await expect(app.notices().getByRole("status")).toContainText("version");

  const script = (page) => page.locator("script[src]").getAttribute("src");
  await app.labelMaterials();
  await app.open();
  expect(await script(page)).toContain(old);
  await page.close();
  await expect(async () => {
    const later = await new App(await context.newPage(), app.url, app.folder).open();
    const state = [
      await script(later.page),
      await later.classNames(),
      await later.page.evaluate(() => caches.has("another app")),
      await later.page.evaluate(async (path) => (await fetch(path)).ok, `${old}/boot.js`),
    ];
    await later.page.close();
    expect(state).toEqual(["code-next/boot.js", ["brick", "grass", "gravel", "Ignored"], true, true]);
  }).toPass();
});

test("the page's policy blocks any other origin", async ({ app, page, faults }) => {
  const other = app.url.replace("127.0.0.1", "localhost");
  const outcome = await page.evaluate(
    (other) =>
      fetch(other, { mode: "no-cors" }).then(
        () => "sent",
        () => "blocked",
      ),
    other,
  );
  expect(outcome).toBe("blocked");
  await expect.poll(() => faults.join()).toContain("Content Security Policy");
  await page.close();
  faults.length = 0;
});
