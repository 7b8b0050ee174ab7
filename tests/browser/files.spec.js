// Files as people really have them, in and out.
import { zipSync } from "fflate";
import { rmSync } from "node:fs";
import { PNG } from "pngjs";
import { expect, rows, test, text, textonic } from "./app.js";
import { classFolders, png, readMask, sample, scene, sceneMask, upload, writeTree } from "./pictures.js";

const names = (page) => page.locator("button.image").evaluateAll((all) => all.map((one) => one.title));

test("a zip's clutter is passed over, and equal, foreign and repeated names all work", async ({ app, page }) => {
  const zip = zipSync({
    "shoot/a.PNG": scene(0),
    "shoot/again/a.PNG": scene(1),
    "shoot/织物 №1.png": png(40, 300, (x, y) => [x * 6, y % 255, 90]),
    "shoot/no-extension": scene(2),
    "shoot/tiny.png": png(2, 2, (x) => 99 * x),
    "shoot/twin.png": scene(0),
    "shoot/readme.txt": Buffer.from("words"),
    "shoot/.DS_Store": Buffer.from("x"),
    "shoot/Thumbs.db": Buffer.from("x"),
    "__MACOSX/shoot/._a.PNG": Buffer.from("x"),
    "../../shoot/escape.png": scene(3),
  });
  await app.add([upload("all.zip", zip)]);
  await expect(page.getByTestId("image-count")).toHaveText("6 images");
  await expect(page.locator(".notice.problem")).toHaveCount(0);
});

test("images are dropped as a folder, and pasted", async ({ app, page, context }) => {
  const folder = writeTree(`${app.folder}/dropped`, {
    "one.png": scene(0),
    "deeper/two.png": scene(1),
    "twin.png": scene(0),
  });
  const session = await context.newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", {
      type,
      x: 700,
      y: 400,
      data: { items: [], files: [folder], dragOperationsMask: 1 },
    });
  await expect(app.notices()).toContainText(/dropped\/twin.png.*dropped\/one.png/);
  await page.evaluate(
    (bytes) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([new Uint8Array(bytes)], "pasted.png"));
      document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    },
    [...scene(2)],
  );
  await expect.poll(() => names(page)).toEqual(["dropped/deeper/two.png", "dropped/one.png", "pasted.png"]);
});

test("what only the browser can decode is stored so that the command opens the project", async ({ app }) => {
  await app.add("tests/fixtures/checks.avif");
  await app.help("Propose classes");
  const project = await app.export("Download project");
  const [, stored] = Object.entries(project.unzip()).find(([name]) => name.startsWith("files/"));
  const { data, width, height } = PNG.sync.read(Buffer.from(stored));
  expect([width, height]).toEqual([64, 48]);
  const [red, green] = data.subarray(4 * (28 * 64 + 44));
  expect(Math.abs(red - 176) + Math.abs(green - 140)).toBeLessThan(16);
  expect(() => textonic("train", project.path, "-o", `${app.folder}/model`)).not.toThrow();
});

test("masks of colours or of black and white are matched to classes", async ({ app, page }) => {
  await app.add([upload("a.png", scene(0)), upload("b.png", scene(1))]);
  const coloured = png(256, 160, (x) => (x < 64 ? [255, 0, 0] : x < 128 ? [0, 0, 255] : [0, 0, 0]));
  await page.getByTestId("add-masks").setInputFiles([
    upload("a_mask.png", coloured),
    upload(
      "b.png",
      png(9, 9, () => 0),
    ),
    upload("c.png", coloured),
  ]);
  await app.choose("Class of value #000000", "Unlabelled");
  await app.click("Import 1 mask");
  await app.alerts("b.png", "9x9", "256x160");
  await app.alerts("c.png", "no image");
  expect(await app.classNames()).toEqual(["class #0000ff", "class #ff0000", "Ignored"]);
  expect(await app.counts()).toEqual([640, 640, 0]);

  await page.getByTestId("add-masks").setInputFiles([
    upload(
      "b.png",
      png(256, 160, (x) => (x < 128 ? 255 : 0)),
    ),
  ]);
  await expect(page.getByRole("dialog")).toContainText("black and white");
  await app.choose("Class of value 255", "class #ff0000");
  await app.choose("Class of value 0", "Unlabelled");
  await app.click("Import 1 mask");
  expect(await app.counts()).toEqual([640, 640 + 1280, 0]);
});

test("every kind of export is made, and export then import is exact", async ({ app, page }) => {
  await app.addFolder("scenes", {
    "images/a.png": scene(0),
    "masks/a.png": sceneMask(0),
    "classes.txt": "2 brick\n4 ../../up\n6 gravel",
  });
  await app.click("Import 1 mask");
  await app.press("e");
  await app.drag("image", [0.2, 0.3], [0.8, 0.6]);
  const ofLabels = async () => {
    await page.getByText("What goes in the zip").click();
    for (const box of await page.getByRole("dialog").getByRole("checkbox").all()) await box.check();
    await app.choose("Made from", "My labels alone");
  };
  const first = await app.export("Download masks", ofLabels);
  const files = first.unzip();
  const { mask } = readMask(files["masks/a.png"]);
  expect(new Set(mask)).toEqual(new Set([2, 4, 6, 255]));
  const grey = (name) => PNG.sync.read(Buffer.from(files[name])).data.filter((_, at) => at % 4 === 0);
  expect(Buffer.from(mask).equals(grey("ids/a.png"))).toBe(true);
  expect(Buffer.from(mask.map((id) => (id === 6 ? 255 : 0))).equals(grey("per-class/gravel/a.png"))).toBe(true);
  expect(Object.keys(files)).toEqual(expect.arrayContaining(["overlays/a.jpg", "patches/brick/a_x0_y0.png"]));
  expect(Object.keys(files).filter((name) => name.split("/").includes(".."))).toEqual([]);
  const { annotations } = JSON.parse(text(files["coco.json"]));
  const decoded = new Uint8Array(mask.length).fill(255);
  for (const { category_id, segmentation } of annotations) {
    const downColumns = segmentation.counts.flatMap((count, run) => Array(count).fill(run % 2));
    downColumns.forEach((inside, at) => inside && (decoded[(at % 160) * 256 + Math.floor(at / 160)] = category_id));
  }
  expect(decoded).toEqual(mask);

  await page.getByTitle("Projects").click();
  await app.click("New project");
  await app.addFolder("again/scenes", { "images/a.png": scene(0) });
  for (const input of ["add-images", "add-masks"]) {
    await page.getByTestId(input).setInputFiles(first.path);
    await app.click("Import 1 mask");
    await expect(page.locator(".notice.problem")).toHaveCount(0);
    await expect(page.getByTestId("image-count")).toHaveText("1 image");
    expect((await app.export("Download masks", ofLabels)).unzip()).toEqual(files);
    await app.click("Undo");
  }
});

test("a spreadsheet's table labels images, and hostile names stay text", async ({ app, page }) => {
  const hostile = ["=1+1", "<img src=x onerror=alert(1)>"];
  const images = Object.values(classFolders(2)).map((bytes, n) => upload(n ? `Ä${n}.png` : "@sum.png", bytes));
  const lines = [
    "My labels",
    "",
    " Label ;IMAGE",
    `${hostile[0]};'@sum.png`,
    `${hostile[0]};ä1.PNG`,
    ";",
    `${hostile[1]};Ä2.png`,
    "x;missing.png",
  ];
  const utf16 = Buffer.from(`\ufeff${lines.join("\r\n")}`, "utf16le");
  await app.add([...images, upload("labels.csv", utf16)]);
  await app.alerts("line 8", "missing.png", "no image");
  expect(await app.classNames()).toEqual([hostile[1], hostile[0], "Ignored"]);
  const exported = await app.export("Download labels");
  expect(
    rows(exported.bytes)
      .slice(1)
      .map((row) => row.slice(0, 2)),
  ).toEqual([
    ["'@sum.png", "'=1+1"],
    ["Ä1.png", "'=1+1"],
    ["Ä2.png", hostile[1]],
  ]);
  const sorted = Object.keys((await app.export("Download folders")).unzip());
  expect(sorted.filter((name) => name !== "legend.csv")).toHaveLength(6);
  expect(sorted).toEqual(expect.arrayContaining(["=1+1/@sum.png", "_img src=x onerror=alert(1)_/Ä2.png"]));

  await app.click("Undo");
  await app.add([...images, upload("exported.csv", exported.bytes)]);
  expect(await app.counts()).toEqual([1, 2, 0]);
  await expect(page.locator("img[src=x]")).toHaveCount(0);
});

test("an image past the limit is refused from its header", async ({ app }) => {
  await app.add([upload("huge.pgm", "P5 20000 20000 255 "), upload("small.png", sample("brick", 0))]);
  await app.alerts("huge.pgm", "20000x20000", "150 million");
});

test("thumbnails follow their images when the list is filtered, and the filter goes with its box", async ({
  app,
  page,
}) => {
  await app.add(
    Array.from({ length: 25 }, (_, n) =>
      upload(
        `grey${String(n).padStart(2, "0")}.png`,
        png(32, 32, () => 8 * n),
      ),
    ),
  );
  await page.getByLabel("Find an image by name").fill("grey2");
  await expect(page.locator("button.image")).toHaveCount(5);
  const greys = () =>
    page
      .locator("button.image canvas")
      .evaluateAll((all) => all.map((one) => Math.round(one.getContext("2d").getImageData(9, 9, 1, 1).data[0] / 8)));
  await expect.poll(greys).toEqual([20, 21, 22, 23, 24]);

  await page.getByLabel("Find an image by name").fill("grey00");
  await app.menu("Image", "Remove this image");
  await expect(page.locator("button.image")).toHaveCount(24);
  await app.click("Undo");
  await expect(page.locator("button.image")).toHaveCount(25);
});

test("a folder, a row or a legend named ignored gives the mark and no class", async ({ app, page }) => {
  await app.addFolder("set", { "sand/a.png": scene(0), "sand/b.png": scene(1), "IGNORED/c.png": scene(2) });
  await app.add([upload("labels.csv", "image,label\nb.png,ignored")]);
  expect([await app.classNames(), await app.counts()]).toEqual([
    ["sand", "Ignored"],
    [1, 2],
  ]);

  await page.getByTitle("Projects").click();
  await app.click("New project");
  const legend = "2 brick\n4 grass\n6 Ignored";
  await app.addFolder("scenes", { "images/a.png": scene(0), "masks/a.png": sceneMask(0), "classes.txt": legend });
  await expect(page.getByRole("combobox", { name: "Class of value 6" }).locator(":checked")).toHaveText("Ignored");
  await app.click("Import 1 mask");
  expect(await app.classNames()).toEqual(["brick", "grass", "Ignored"]);
  expect((await app.counts()).at(-1)).toBe(21 * 40);
});

test("images in too many subfolders are added without labels, and the page says why", async ({ app, page }) => {
  const image = (n) => Buffer.from([...Buffer.from("P5 2 1 255 "), n >> 8, n & 255]);
  const files = Object.fromEntries(Array.from({ length: 2001 }, (_, n) => [`${n}/a.pgm`, image(n)]));
  await page.getByTestId("add-images").setInputFiles(upload("many.zip", zipSync(files)));
  await app.alerts("subfolders", "2001", "limit of 2000 classes");
  await expect(page.getByTestId("image-count")).toHaveText("2,001 images");
});

test("a later image that would be past the limit of patches gets them enlarged", async ({ app, page }) => {
  await app.add([upload("small.pgm", `P5 24 24 255 ${"textures".repeat(72)}`)]);
  // Only its header is read before the patches are chosen.
  const large = Buffer.concat([Buffer.from("P4 12000 12000 "), Buffer.alloc(1)]);
  await page.getByTestId("add-images").setInputFiles(upload("large.pbm", large));
  await expect(app.notices()).toContainText(/Patches are now \d+ pixels, as with 3/);
});

test("tables in UTF-16 and with accents stored apart are read, and other encodings are named", async ({ app }) => {
  await app.add(Array.from({ length: 12 }, (_, n) => upload(`cafe\u0301 ${n}.png`, sample("grass", n))));
  const table = "image\tlabel\ncaf\u00e9 0.png\tgr\u00fcn\ncaf\u00e9 1.png\t\uff27RU\u0308N\n";
  await app.add([upload("latin.csv", Buffer.from(table, "latin1"))]);
  await app.alerts("latin.csv", "UTF-8");
  await app.add([upload("wide.csv", Buffer.from(`\ufeff${table}`, "utf16le"))]);
  expect(await app.classNames()).toEqual(["gr\u00fcn", "Ignored"]);
  expect(await app.counts()).toEqual([2, 0]);
});

test("a file that has gone from the disk is named, and the rest of its batch is read", async ({ app, page }) => {
  const names = ["a.png", "gone.png", "z.png"];
  const folder = writeTree(`${app.folder}/few`, Object.fromEntries(names.map((name, n) => [name, sample("brick", n)])));
  await page.evaluate(() =>
    document.body.append(Object.assign(document.createElement("input"), { id: "held", type: "file", multiple: true })),
  );
  await page.locator("#held").setInputFiles(names.map((name) => `${folder}/${name}`));
  await page.locator("#held").evaluate((input) => [...input.files].map((file) => file.size));
  rmSync(`${folder}/gone.png`);
  await page.getByTestId("add-images").evaluate((input) => {
    input.files = document.querySelector("#held").files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
  await app.alerts("gone.png", "read");
  await expect(page.getByTestId("image-count")).toHaveText("2 images");
});

test("masks that are added while their dialog is open join those in it", async ({ app, page }) => {
  await app.add([upload("a.png", scene(0)), upload("b.png", scene(1))]);
  for (const [number, name] of ["a.png", "b.png"].entries()) {
    await page.getByTestId("add-masks").setInputFiles([upload(name, sceneMask(number))]);
    await app.idle();
  }
  await app.click("Import 2 masks");
  expect((await app.counts()).reduce((sum, count) => sum + count)).toBe(2 * 64 * 40);
});

test("a mask value that shares its number with a class can become a class of its own", async ({ app, page }) => {
  await app.add([upload("a.png", scene(0))]);
  for (const name of ["one", "two"]) await app.name(name);
  await page.getByTestId("add-masks").setInputFiles([upload("a.png", sceneMask(0))]);
  await expect(page.getByRole("combobox", { name: "Class of value 2" }).locator(":checked")).toHaveText("two");
  await expect(page.getByRole("row", { name: /^2 / })).toContainText("33.6%");
  await app.choose("Class of value 2", "New class: class 2");
  await app.click("Import 1 mask");
  expect(await app.classNames()).toEqual(["one", "two", "class 4", "class 6", "class 2", "Ignored"]);
});
