// The Label and Compare tabs, with real pointer events.
import { PNG } from "pngjs";
import { expect, rows, test } from "./app.js";
import { blend, distance, litNodes, scaleColour, scaleValue, Snapshot } from "./canvas.js";
import { LANDSCAPES, MATERIALS, greyOf, readMask, sample, upload } from "./pictures.js";

const shareOf = (files, name, id) => {
  const { mask } = readMask(files[`masks/${name}.png`]);
  return mask.filter((own) => own === id).length / mask.length;
};

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const quartiles = (values) => [1, 2, 3].map((n) => values.toSorted((a, b) => a - b)[(n * values.length) >> 2]);
const isAll = (node, property, value) => node.patches.every((patch) => patch[property] === value);

/** Checks the colour of each node, and that there are nodes to check. */
function expectColours(map, nodes, colourOf) {
  expect(nodes.length).toBeGreaterThan(0);
  for (const node of nodes)
    expect(distance(map.ofNode(node), colourOf(node)), `node ${node.x},${node.y}`).toBeLessThan(4);
}

/** Checks that the SOM is drawn with the hits that its exported coordinates have, and returns their number. */
async function drawnHits(app) {
  const nodes = await app.nodes();
  await app.choose("Show", "Hit counts");
  await app.idle();
  const most = Math.max(...nodes.map((node) => node.patches.length));
  expectColours(await app.som(), nodes, (node) => scaleColour(Math.sqrt(node.patches.length / most)));
  return nodes.flatMap((node) => node.patches).length;
}

test("the six steps of visual training (Turtinen 2007, 3.3)", async ({ app, page }) => {
  await app.example("Materials");
  await expect(page.locator("footer")).toContainText("4,096 patches");
  await app.click("Lasso");
  await app.lasso("map", [0.01, 0.01, 0.5, 0.99]);
  const chosen = await app.selected();

  await page.mouse.dblclick(...(await app.at("map", [0.06, 0.06])));
  await app.idle();
  const trail = page.getByRole("navigation", { name: "Maps opened" }).getByRole("button");
  await expect(trail).toHaveText(["All", `${chosen.toLocaleString("en")} patches`]);
  expect(await drawnHits(app)).toBe(chosen);

  await app.press("a");
  await page.keyboard.down("Alt");
  await app.lasso("map", [0.7, 0.01, 0.99, 0.99]);
  await page.keyboard.up("Alt");
  const kept = await app.selected();
  expect(kept).toBeLessThan(chosen);
  await page.locator(".tiles li").first().hover();
  await page.getByRole("button", { name: "Take out of the selection" }).first().click();
  await app.click("Drill down");
  await expect(trail).toHaveCount(3);
  await app.press("a");
  await app.name("born in a drill-down");
  expect(await app.counts()).toEqual([kept - 1, 0]);

  await trail.first().click();
  await expect(trail).toHaveCount(0);
  await app.menu("Map of…", "What is unlabelled");
  await app.press("a");
  expect(await app.selected()).toBe(4096 - (kept - 1));
  await app.menu("Map of…", "Class: born in a drill-down");
  await app.press("a");
  expect(await app.selected()).toBe(kept - 1);
  await app.menu("Map of…", "This image");
  await app.press("a");
  expect(await app.selected()).toBe(1024);
});

test("three strokes in one image segment the others", async ({ app }) => {
  await app.labelMaterials();
  const files = (await app.export("Download masks")).unzip();
  for (const [index, name] of ["brick", "grass", "gravel"].entries())
    expect(shareOf(files, name, index + 1), name).toBeGreaterThan(0.85);
});

test("the Isomap shares the selection, zooms, shows a hovered patch and suggests k", async ({ app, page }) => {
  await app.example("Materials");
  await app.click("Isomap");
  await expect(page.getByTestId("map")).toHaveCount(1);
  await expect(page.locator(".map .legend").first()).toContainText(/^4,096 points.* \d+\.\d%/);
  await app.lasso("map", [0.01, 0.01, 0.5, 0.99]);
  const chosen = await app.selected();
  expect(chosen).toBeGreaterThan(200);
  expect(chosen).toBeLessThan(4000);
  await app.click("SOM");
  expect(await app.selected()).toBe(chosen);
  await app.click("Isomap");

  const names = new Set();
  for (let step = 1; step < 40; step++) {
    await page.mouse.move(...(await app.at("map", [step / 40, 0.3 + (step % 5) / 10])));
    names.add(await page.locator(".viewer .name").textContent());
  }
  expect(names.size, "hovering shows patches in their own images").toBeGreaterThan(1);
  const pointsInView = async () => {
    await page.getByTestId("map").focus();
    await app.press("Space");
    return app.selected();
  };
  await page.mouse.wheel(0, -600);
  await expect.poll(pointsInView).toBeLessThan(4000);
  await page.getByRole("region", { name: "Map" }).getByRole("button", { name: "Show all" }).click();
  expect(await pointsInView()).toBe(4096);

  await app.menu("View", "Map options");
  await expect(page.getByRole("button", { name: /Use the suggested k = \d+/ })).toBeVisible();
  await page.getByRole("img", { name: /Residual variance/ }).click({ position: { x: 62, y: 80 } });
  await expect(page.getByRole("textbox", { name: "k", exact: true })).toHaveValue("3");
  await app.choose("Neighbours are", "All within epsilon");
  await app.button(/Use the suggested epsilon = \d/).click();
  await expect(page.getByRole("textbox", { name: "Epsilon" })).toHaveValue(/^\d\.?\d{0,2}$/);
  await app.choose("Separate groups", "Show each as a sub-manifold");
  await app.fill("Epsilon", "2");
  await app.press("Escape");
  await expect(page.locator(".map .legend").first()).toContainText(/^4,096 points.* \d+ separate groups.*itself/);
});

test("each view and colouring of the SOM shows its own quantity", async ({ app }) => {
  await app.labelMaterials();
  const [nodes, palette] = [await app.nodes(), await app.palette()];
  const look = async (label, option) => {
    await app.choose(label, option);
    await app.idle();
    return app.som();
  };
  const labelsOf = (node) => new Set(node.patches.map((patch) => patch.label).filter(Boolean));
  const unlabelled = nodes.filter((node) => labelsOf(node).size === 0);
  const ofOneClass = nodes.filter((node) => labelsOf(node).size === 1);
  const materialOf = (node) =>
    MATERIALS.find((name) => node.patches.every(({ image }) => [`${name}.jpg`, "all-three.jpg"].includes(image)));
  const ofOneMaterial = nodes.filter((node) => materialOf(node) && !isAll(node, "image", "all-three.jpg"));

  const pictures = await look("Show", "Pictures");
  for (const { x, y } of unlabelled) {
    const colours = pictures.within([x + 0.1, y + 0.1, 0.8, 0.8]);
    expect(colours.filter(([red, , blue]) => Math.abs(red - blue) > 4 || red > 250)).toEqual([]);
  }

  expect(await drawnHits(app)).toBe(4096);

  const distances = await look("Show", "U-matrix");
  const height = (node) => scaleValue(distances.ofNode(node));
  expect(Math.max(...nodes.map(height))).toBe(1);
  const sparse = nodes.filter((node) => node.patches.length < 12);
  const dense = nodes.filter((node) => node.patches.length > 40);
  expect(mean(sparse.map(height)), "ridges run between the clusters").toBeGreaterThan(1.5 * mean(dense.map(height)));

  const mixed = await look("Show", "Mixed nodes");
  const empty = mixed.ofNode(unlabelled[0]);
  expectColours(mixed, unlabelled, () => empty);
  expectColours(mixed, ofOneClass, () => scaleColour(0));

  // A colour is the stronger, the more of the node's patches it stands for.
  const shade = (node, colour, isMeant) =>
    blend(empty, colour, 0.25 + (0.75 * node.patches.filter(isMeant).length) / node.patches.length);
  expectColours(await look("Show", "Colours"), ofOneClass, (node) => {
    const [name] = labelsOf(node);
    return shade(node, palette[name], (patch) => patch.label === name);
  });

  const predicted = await look("Colour", "By prediction");
  const isRight = (node) => distance(predicted.ofNode(node), palette[materialOf(node)]) < 40;
  expect(mean(ofOneMaterial.map(isRight))).toBeGreaterThan(0.9);

  const confidences = await look("Colour", "By confidence");
  const confidence = (some) => mean(some.map((node) => scaleValue(confidences.ofNode(node))));
  expect(confidence(dense)).toBeGreaterThan(0.8);
  expect(confidence(sparse), "the model is less sure between the clusters").toBeLessThan(confidence(dense));

  const byImage = await look("Colour", "By image");
  const [, brick] = await app.colours(".map .legend .tag > :first-child");
  const isBrick = (patch) => patch.image === "brick.jpg";
  const mostlyBrick = nodes.filter((node) => mean(node.patches.map(isBrick)) > 0.5);
  expectColours(byImage, mostlyBrick, (node) => shade(node, brick, isBrick));

  const byFolder = await look("Colour", "By folder");
  const [folder] = await app.colours(".map .legend .tag > :first-child");
  expectColours(byFolder, nodes, () => folder);

  // The example's images have no capture time.
  expectColours(await look("Colour", "By capture time"), nodes, () => empty);

  // Bricks that are called grass share their nodes with those that are called brick.
  await app.drag("image", [0.1, 0.04], [0.9, 0.04]);
  await app.press("2");
  const ofSeveral = (await app.nodes()).filter((node) => labelsOf(node).size > 1);
  const confused = await look("Show", "Mixed nodes");
  expect(ofSeveral.length).toBeGreaterThan(0);
  for (const node of ofSeveral) expect(scaleValue(confused.ofNode(node))).toBeGreaterThan(0.4);
});

test("a hexagonal SOM of a chosen size is exported with its features and its picture", async ({ app, page }) => {
  await app.example("Materials");
  await app.menu("View", "Map options");
  await app.choose("Grid", "Hexagonal");
  await app.fill("Width, in nodes", "11");
  await app.fill("Height, in nodes", "7");
  await app.press("Escape");
  const open = () => page.getByText("The map and its numbers").click();
  const coordinates = rows((await app.export("Coordinates CSV", open)).bytes);
  expect(coordinates).toHaveLength(4097);
  expect(Math.max(...coordinates.slice(1).map((row) => Number(row[6])))).toBe(10.5);
  expect(new Set(coordinates.slice(1).map((row) => row[7])).size).toBe(7);
  expect((await app.export("Features NPY", open)).bytes.toString("latin1", 0, 128)).toMatch(/'shape': \(4096, 112/);
  expect(PNG.sync.read((await app.export("Map PNG", open)).bytes).width).toBeGreaterThan(400);
});

async function paintLeftColumn(app) {
  await app.example("Materials");
  await app.name("left");
  await app.click("Paint classes on the map");
  await app.drag("map", [0.06, 0.06], [0.06, 0.94]);
}

test("a painted map is the classifier, and stays as painted until newer labels come", async ({ app, page }) => {
  await paintLeftColumn(app);
  await app.name("right");
  await app.drag("map", [0.94, 0.06], [0.94, 0.94]);
  await expect(app.button("Remove the painting")).toBeVisible();
  const before = (await app.export("Download masks")).unzip();
  expect(new Set(readMask(before["masks/all-three.png"]).mask)).toEqual(new Set([1, 2]));
  const nodes = await app.nodes();
  const masks = Object.fromEntries(
    [...MATERIALS, "all-three"].map((name) => [`${name}.jpg`, readMask(before[`masks/${name}.png`]).mask]),
  );
  for (const [column, id] of [
    [0, 1],
    [11, 2],
  ]) {
    const patches = nodes.filter(({ x }) => x === column).flatMap((node) => node.patches);
    const isAsPainted = ({ image, centre: [x, y] }) => masks[image][512 * y + x] === id;
    expect(mean(patches.map(isAsPainted)), `column ${column}`).toBeGreaterThan(0.95);
  }
  await app.open();
  await app.add([upload("more.png", sample("grass", 0))]);
  expect((await app.export("Download masks")).unzip()["masks/materials/all-three.png"]).toEqual(
    before["masks/all-three.png"],
  );

  page.once("dialog", (question) => question.dismiss());
  await app.menu("Map of…", "Everything, rebuilt");
  await expect(app.button("Remove the painting"), "the painting is not dropped unasked").toBeVisible();

  // A class that comes after the painting is learned, also in an image where it was not labelled.
  await app.show("all-three.jpg");
  await app.click("Select patches (V)");
  await app.drag("image", [0.1, 0.15], [0.9, 0.15]);
  await app.name("brick");
  await expect(page.locator(".advice")).toContainText("newer labels");
  const { mask } = readMask((await app.export("Download masks")).unzip()["masks/materials/brick.png"]);
  expect(mask.filter((id) => id === 3).length / mask.length).toBeGreaterThan(0.25);

  await app.click("Settings");
  await app.fill("Patch size, in scaled pixels", "64");
  await expect(app.notices()).toContainText("set aside");
});

test("brush, fill and eraser label the image, and a cluster does not overwrite a stroke", async ({ app, page }) => {
  await app.example("Materials");
  await app.name("wall");
  await app.press("b");
  await app.drag("image", [0.1, 0.1], [0.9, 0.1]);
  const [brushed] = await app.counts();
  expect(brushed).toBeGreaterThan(25);
  await app.press("e");
  await page.getByRole("slider", { name: "Size" }).fill("16");
  await app.drag("image", [0.515, 0.02], [0.515, 0.2]);
  const [left] = await app.counts();
  expect(left).toBeLessThan(brushed);

  await page.getByTestId("map").focus();
  await app.press("a", "2");
  expect(await app.counts()).toEqual([left, 4096 - left, 0]);
  await app.click("Replace those too");
  expect(await app.counts()).toEqual([0, 4096, 0]);
  await app.press("Control+z", "Control+z", "1", "g");
  await app.drag("image", [0.65, 0.8]);
  const [filled] = await app.counts();
  expect(filled - left).toBeGreaterThan(20);
  expect(filled - left).toBeLessThan(700);
});

test("finding similar patches stays within the material, and the inspector explains one", async ({ app, page }) => {
  await app.example("Materials");
  const [nodes, unselected] = [await app.nodes(), await app.som()];
  await app.drag("image", [264 / 512, 56 / 512]);
  const isClicked = ({ image, centre }) => image === "all-three.jpg" && centre[0] === 264 && centre[1] === 56;
  expect(litNodes(nodes, unselected, await app.som())).toEqual(nodes.filter((node) => node.patches.some(isClicked)));
  await app.press("Alt+f");
  expect(await app.selected()).toBe(81);
  await expect(page.locator(".image", { has: page.locator(".badge") })).toHaveCount(2);
  await app.press("Alt+i");
  await expect(page.getByTestId("code")).toHaveText(/^riu2:8,1: code [01]{8}, bin \d$/);
});

test("equalised contrast spreads the greys of the image and of the map's pictures, and can be undone", async ({
  app,
}) => {
  await app.example("Materials");
  await app.show("brick.jpg");
  const whole = [0, 0, 512, 512];
  const greys = (snapshot, area) => quartiles(snapshot.within(area, 100).map(([red]) => red));
  const original = quartiles(Array.from({ length: 512 * 512 }, (_, at) => greyOf("brick", at % 512, at >> 9)));
  expect(distance(greys(await app.image([512, 512]), whole), original)).toBeLessThan(4);
  const map = await app.pixels("map");

  await app.choose("Contrast", "Equalised");
  await expect.poll(async () => distance(greys(await app.image([512, 512]), whole), [64, 128, 192])).toBeLessThan(16);
  const [dark, , light] = greys(await app.som(), [0, 0, 12, 12]);
  expect(Math.abs(light - dark - 128), "half of the greys span half of the range").toBeLessThan(32);
  await app.choose("Contrast", "As it is");
  expect((await app.pixels("map")) === map, "contrast is for the eye only").toBe(true);
});

test("classes are renamed, recoloured, merged and deleted, and all of it undone", async ({ app, page }) => {
  await app.labelMaterials();
  const counts = await app.counts();
  await app.click("Edit grass");
  await app.fill("Name", "Gravel");
  await app.alerts("name");
  expect(await app.classNames()).toEqual([...MATERIALS, "Ignored"]);
  await app.fill("Name", "straw");
  await page.getByLabel("Colour", { exact: true }).last().fill("#123456");
  await expect(page.locator(".classes kbd").nth(1)).toHaveCSS("background-color", "rgb(18, 52, 86)");
  await app.choose("Merge into", "gravel");
  expect(await app.counts()).toEqual(counts);
  await app.click("Merge");
  expect(await app.counts()).toEqual([counts[0], counts[1] + counts[2], 0]);
  await app.click("Edit brick");
  await app.click("Delete the class");
  expect(await app.classNames()).toEqual(["gravel", "Ignored"]);
  for (let step = 0; step < 4; step++) await app.click("Undo");
  expect(await app.classNames()).toEqual(["brick", "grass", "gravel", "Ignored"]);
  expect(await app.counts()).toEqual(counts);
});

test("patches are ignored, images excluded and the project cropped", async ({ app, page }) => {
  await app.labelMaterials();
  await app.drag("image", [0.3, 0.4], [0.7, 0.4]);
  const ignored = await app.selected();
  await app.press("Alt+x");
  await app.menu("Map of…", "Everything, rebuilt");
  await app.press("a");
  expect(await app.selected()).toBe(4096 - ignored);
  await app.press("Escape", "]");
  await app.menu("Image", "Exclude this image");
  await app.click("Settings");
  await page.getByText("Crop, pixel size and intensity").click();
  await app.fill("Crop bottom", "64");
  await app.press("Escape");
  await expect(page.locator("footer")).toContainText("4 images · 2,688 patches");
  const files = (await app.export("Download masks")).unzip();
  expect(files["masks/brick.png"]).toBeUndefined();
  expect(shareOf(files, "grass", 255)).toBe(64 / 512);
});

test("presets are compared on the same samples, and one is adopted without losing a label", async ({ app, page }) => {
  await app.labelMaterials();
  const labels = () =>
    app.export("Download masks", () =>
      page
        .getByText("What goes in the zip")
        .click()
        .then(() => app.choose("Made from", "My labels alone")),
    );
  const before = (await labels()).unzip();
  await app.tab("Compare");
  await expect(page.locator(".measures")).toHaveCount(3);
  await expect(page.locator(".measures").first().locator("dt")).toHaveCount(8);
  const notation = page.getByRole("region", { name: "Preset 3" }).getByRole("textbox");
  for (const spec of ["raw:9,1", "ri:8,1"]) {
    await notation.fill(spec);
    await app.press("Enter");
    await expect(page.getByRole("alert")).toHaveCount(spec === "ri:8,1" ? 0 : 1);
  }
  await expect(page.getByRole("region", { name: "Preset 3" }).locator(".measures dt")).toHaveCount(8);

  // The same features give the same map, so the selection lights the same nodes on both.
  await notation.fill(await page.getByRole("region", { name: "Preset 1" }).getByRole("textbox").inputValue());
  await app.press("Enter");
  const third = () => Snapshot.of(page.getByTestId("compared-map").nth(2), [12, 12], 4);
  const unselected = await third();
  await app.drag("compared-map", [0.06, 0.06], [0.06, 0.94]);
  const nodes = Array.from({ length: 144 }, (_, node) => ({ x: node % 12, y: Math.floor(node / 12) }));
  const pictured = nodes.filter((node) => unselected.ofNode(node)[0] < 220);
  expect(litNodes(pictured, unselected, await third())).toEqual(pictured.filter(({ x }) => x === 0));

  await app.button("Use these features").first().click();
  await app.tab("Label");
  await app.click("Settings");
  await expect(page.getByRole("textbox", { name: "In the papers' notation" })).toHaveValue("riu2:8,1+16,2+24,3");
  await app.fill("In the papers' notation", "riu2:8");
  await app.alerts("P,R");
  await app.press("Escape");
  expect((await labels()).unzip()["masks/all-three.png"]).toEqual(before["masks/all-three.png"]);
});

test("a preset is scored at the patch size that adopting it gives", async ({ app, page }) => {
  await app.add(LANDSCAPES.slice(0, 2));
  await app.help("Propose classes");
  await app.click("Accept");
  await app.tab("Compare");
  const figures = () => page.locator(".measures").allTextContents();
  const before = await figures();
  expect(before.map((text) => text.match(/\d+ px/)[0])).toEqual(["8 px", "16 px", "16 px"]);
  expect(before.join()).not.toMatch(/-\d+\.\d%/);
  await app.button("Use these features").first().click();
  await app.idle();
  expect(await figures()).toEqual(before);
  await app.click("Settings");
  await expect(page.getByRole("textbox", { name: "Patch size, in scaled pixels" })).toHaveValue("16");
});

test("a suggestion that agrees with a label does not mix a node", async ({ app }) => {
  await app.example("Materials");
  await app.help("Propose classes", () => app.choose("Classes or grades to propose", "2"));
  await app.choose("Show", "Mixed nodes");
  await app.click("Edit Class 2");
  await app.choose("Merge into", "Class 1");
  await app.click("Merge");
  await app.drag("image", [0.1, 0.15], [0.9, 0.15]);
  await app.press("1");
  const partly = await app.pixels("map");
  await app.click("Accept");
  expect(await app.pixels("map")).toBe(partly);
});

test("map options that were changed under a painting apply once it is removed", async ({ app, page }) => {
  await paintLeftColumn(app);
  await app.menu("View", "Map options");
  await app.fill("Width, in nodes", "2");
  await app.press("Escape");
  await app.click("Remove the painting");
  await page.getByTestId("map").hover({ position: { x: 150, y: 250 } });
  expect(parseInt((await page.locator(".map .readout").textContent()).replace(",", ""))).toBeGreaterThan(300);
});

test("a setting that is refused says why inside its dialog", async ({ app, page }) => {
  await app.example("Materials");
  await app.click("Settings");
  await app.choose("Masks are made of", "A disc around each pixel");
  await app.choose("Describe texture by", "Texture and colour");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("discs");
});

test("Compare shows nothing of the project before", async ({ app, page }) => {
  await app.example("Materials");
  await app.tab("Compare");
  await app.click("Add a preset");
  await expect(page.locator(".measures")).toHaveCount(4);
  await page.getByTitle("Projects").click();
  await app.click("New project");
  await app.add([upload("one.png", sample("grass", 0))]);
  await app.tab("Compare");
  await expect(page.locator(".measures")).toHaveCount(3);
});
