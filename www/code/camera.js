// Frames from a camera or a video file. src/app/platform/camera.rs binds this, and the exported page has a copy.

/** @typedef {(frame: VideoFrame | ImageBitmap, captured: number) => void} OnFrame */

/** @type {Record<string, string>} */
const ADVICE = {
  NotAllowedError: "The camera was not allowed. Allow it for this site in the browser's address bar, and start again.",
  NotFoundError: "No camera was found. Plug one in, and start again.",
  OverconstrainedError: "That camera is no longer there. Choose another.",
  NotReadableError: "The camera is busy. Close the other program or tab that uses it, and start again.",
};
ADVICE.AbortError = ADVICE.NotReadableError;

/** Ends whatever is playing or still starting. */
let source = new AbortController();
/** @type {MediaStreamTrack | undefined} */
let track;

export function stopSource() {
  source.abort();
  source = new AbortController();
}

/**
 * @param {AbortSignal} signal
 * @param {() => void} release
 */
function whenStopped(signal, release) {
  if (signal.aborted) release();
  else signal.addEventListener("abort", release);
}

/**
 * The browser lets go of the lock whenever the page is hidden, so it is asked for again on return.
 * @param {AbortSignal} signal
 */
function stayAwake(signal) {
  const ask = () =>
    navigator.wakeLock?.request("screen").then(
      (lock) => whenStopped(signal, () => lock.release()),
      () => {},
    );
  document.addEventListener("visibilitychange", () => document.hidden || ask(), { signal });
  ask();
}

/**
 * The picture as it is shown. A phone stores its video sideways with a note to turn it, which Firefox's VideoFrame
 * and createImageBitmap drop: there, only drawing the element follows it.
 * @param {HTMLVideoElement} video
 */
function uprightFrame(video) {
  if (typeof VideoFrame !== "undefined" && Reflect.has(VideoFrame.prototype, "rotation")) return new VideoFrame(video);
  const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
  canvas.getContext("2d")?.drawImage(video, 0, 0, canvas.width, canvas.height);
  return canvas.transferToImageBitmap();
}

/**
 * @param {HTMLVideoElement} video
 * @param {OnFrame} onFrame
 * @param {AbortSignal} signal
 */
function followVideo(video, onFrame, signal) {
  video.requestVideoFrameCallback((now, { captureTime }) => {
    if (signal.aborted) return;
    followVideo(video, onFrame, signal);
    onFrame(uprightFrame(video), captureTime ?? now);
  });
}

/**
 * Reading the track gives every frame, also while the page is hidden or paints slowly. Only Chromium allows it here.
 * @param {{ readable: ReadableStream<VideoFrame> }} processor
 * @param {OnFrame} onFrame
 */
async function followTrack({ readable }, onFrame) {
  const reader = readable.getReader();
  // Frames carry the camera's own clock. The least gap to ours counts as no delay, and may creep as the clocks drift.
  let gap = Infinity;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const stamp = next.value.timestamp / 1000;
    gap = Math.min(gap + 0.02, performance.now() - stamp);
    onFrame(next.value, stamp + gap);
  }
}

/**
 * @param {HTMLVideoElement} video
 * @param {string} wish a camera's id, "user", "environment", or nothing
 * @param {OnFrame} onFrame
 * @param {(cause: string) => void} onLost
 */
export async function startCamera(video, wish, onFrame, onLost) {
  const { signal } = source;
  if (!isSecureContext)
    throw new Error("A browser gives its camera only to a page on HTTPS or on localhost. Open it there.");
  const which = ["", "user", "environment"].includes(wish)
    ? { facingMode: wish || "environment" }
    : { deviceId: { exact: wish } };
  const stream = await navigator.mediaDevices
    .getUserMedia({ video: { width: 1280, height: 720, frameRate: 60, ...which } })
    .catch((error) => Promise.reject(new Error(ADVICE[error.name] ?? `The camera could not start: ${error.message}`)));
  const [own] = stream.getVideoTracks();
  whenStopped(signal, () => own.stop());
  signal.throwIfAborted();
  track = own;
  own.addEventListener(
    "ended",
    () => onLost("The camera was unplugged or switched off. Connect it, and start again."),
    { signal },
  );
  video.srcObject = stream;
  whenStopped(signal, () => (video.srcObject = null));
  await video.play();
  const feed = { track: own, maxBufferSize: 2 };
  if (window.MediaStreamTrackProcessor) followTrack(new MediaStreamTrackProcessor(feed), onFrame);
  else followVideo(video, onFrame, signal);
  stayAwake(signal);
  const cameras = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");
  return {
    id: own.getSettings().deviceId ?? "",
    cameras: cameras.map(({ deviceId, label }, index) => [deviceId, label || `Camera ${index + 1}`]),
    canLock: lockable().length > 0,
  };
}

/** The automatic controls that this camera can switch off. */
function lockable() {
  const capabilities = track?.getCapabilities?.() ?? {};
  return ["exposureMode", "focusMode", "whiteBalanceMode"].filter((name) =>
    Reflect.get(capabilities, name)?.includes("manual"),
  );
}

/** @param {boolean} isLocked */
export async function lockCamera(isLocked) {
  await track?.applyConstraints({
    advanced: lockable().map((name) => ({ [name]: isLocked ? "manual" : "continuous" })),
  });
}

/**
 * @param {HTMLVideoElement} video
 * @param {File} file
 * @param {OnFrame} onFrame
 */
export async function playFile(video, file, onFrame) {
  const { signal } = source;
  const src = URL.createObjectURL(file);
  Object.assign(video, { src, loop: true });
  whenStopped(signal, () => {
    video.removeAttribute("src");
    video.load();
    URL.revokeObjectURL(src);
  });
  const refusal = new Error(`This browser cannot play ${file.name}. Convert it to MP4 (H.264) or WebM.`);
  await video.play().catch(() => Promise.reject(refusal));
  if (video.videoWidth === 0) throw refusal;
  followVideo(video, onFrame, signal);
  stayAwake(signal);
}

/**
 * @param {HTMLVideoElement} video
 * @param {HTMLCanvasElement} canvas
 * @param {Promise<(seconds: number) => void>} painter
 * @param {OnFrame} onFrame
 */
export async function playCanvas(video, canvas, painter, onFrame) {
  const { signal } = source;
  const paint = await painter;
  signal.throwIfAborted();
  const start = performance.now();
  const timer = setInterval(() => paint((performance.now() - start) / 1000), 1000 / 30);
  paint(0);
  video.srcObject = canvas.captureStream();
  whenStopped(signal, () => {
    clearInterval(timer);
    video.srcObject = null;
  });
  await video.play();
  followVideo(video, onFrame, signal);
}
