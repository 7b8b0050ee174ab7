// What the page's scripts use of the modules that wasm-bindgen writes beside them.
declare module "*/app.js" {
  export default function init(): Promise<unknown>;
}

declare module "*/worker.js" {
  export default function init(source: { module_or_path: WebAssembly.Module }): Promise<{ memory: WebAssembly.Memory }>;
  export function run(
    request: Uint8Array,
    blobs: Blob[],
    rgba: Uint8Array | undefined,
    width: number,
  ): [Uint8Array<ArrayBuffer>, Blob];
}

/** In the module that load-network.js is appended to. */
declare function installNetwork(weights: Uint8Array | ArrayBuffer): void;
