// The end of the module: the build appends it to what wasm-bindgen writes.
/* global installNetwork */

/** @param {Uint8Array | ArrayBuffer} [weights] */
export async function loadNetwork(weights) {
  if (weights) return installNetwork(weights);
  const address = new URL("dinov2-small.safetensors", import.meta.url);
  /** @param {RequestCache} cache */
  const load = async (cache) => {
    const response = await fetch(address, { cache });
    if (!response.ok) throw new Error(`the network's weights are not at ${address} (status ${response.status})`);
    installNetwork(await response.arrayBuffer());
  };
  // The browser may have kept a cut-off or outdated file.
  await load("default").catch(() => load("reload"));
}
