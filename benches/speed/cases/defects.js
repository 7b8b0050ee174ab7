// A detector: its search beside the network's pass, and Fast on the camera.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fastest } from "../clock.js";
import { command, loadModule } from "../engine.js";
import { photos, pixels, sizeOf } from "../inputs.js";
import { options, sized } from "../options.js";
import { duration, figure, inBytes, percent } from "../report.js";
import { watch } from "./live.js";

/** The network sees it as it is, so that a pass by itself is the same work. */
const PART = sized(sizeOf(392, 392), sizeOf(56, 56));

export async function defects() {
  const api = await loadModule();
  await api.loadNetwork();
  const weights = ["--weights", join(options.dist, "api/dinov2-small.safetensors")];
  /** @type {(images: string[], ...more: string[]) => string} */
  const train = (images, ...more) => {
    const table = `${images[0]}.csv`;
    writeFileSync(table, ["image,label", ...images.map((image) => `${basename(image)},good`)].join("\n"));
    return command(["train", table, "--defects", ...weights, ...more], { output: "model" }).path;
  };
  const file = readFileSync(train(await photos(8, PART)));
  const model = api.Model.load(file);
  const image = await pixels(PART, "rgba8", 9);
  // In turns and many times, as the difference is small beside the noise of either.
  let pass = Infinity;
  let whole = Infinity;
  for (let turn = 0; turn < sized(20, 1); turn++) {
    pass = Math.min(
      pass,
      fastest(() => api.features(image, { features: "dinov2", patch: 14 })),
    );
    whole = Math.min(
      whole,
      fastest(() => model.classify(image)),
    );
  }
  const rest = whole - pass;
  figure(["All of an inspection but the network", "module", PART.words], duration(rest), {
    beside: `the network: ${duration(pass)}`,
    speed: percent(rest / pass),
    target: { words: "20%", holds: rest <= pass / 5 },
  });
  figure(["The model", "command", "8 good images"], inBytes(file.length), {
    target: { words: "5 MB", holds: file.length <= 5e6 },
  });

  const path = train(await photos(8, sizeOf(1280, 720)), "--features", "auto");
  await watch({ name: "Fast detector", path, rate: 30 }, sized(6, 1));
}
