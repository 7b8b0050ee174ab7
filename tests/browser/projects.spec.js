// Projects stay apart: from each other, between tabs, and from work that is still under way.
import { App, expect, test } from "./app.js";
import { classFolders, dozen, sample, scene, sceneMask, upload } from "./pictures.js";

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
  await expect(waiting.button("Try the Landscapes example")).toBeVisible();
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
  await expect(app.page.locator(".notice")).toHaveCount(0);
  await app.addFolder("second", classFolders(3));
  await page.getByTitle("Projects").click();
  await expect(app.button("They are not classes")).toBeVisible();
  await app.click("Open");
  await expect(app.page.locator(".notice")).toHaveCount(0);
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
  await app.click("Help me label");
  await page.evaluate(async () => {
    for (const name of ["Propose classes", "Projects", "New project"]) {
      const find = () =>
        [...document.querySelectorAll("button")].find((own) => [own.textContent, own.title].includes(name));
      // Only microtasks pass, so no worker's answer can come between the clicks.
      for (let turn = 0; turn < 1000 && !find(); turn++) await null;
      find().click();
    }
  });
  await expect(page.getByTestId("image-count")).toHaveText("0 images");
  await app.add(dozen());
  expect(await app.classNames()).toEqual([]);
  await expect(app.page.locator(".notice")).toHaveCount(0);
});
