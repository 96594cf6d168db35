// Sending a shared tab or window to Bea. It goes on while the owner looks at other pages of the dashboard.

const EVERY_MS = 500;
const WIDTH = 1280;
let stream;

export const isSharing = () => Boolean(stream?.active);

export function stopSharing() {
  for (const track of stream?.getTracks() ?? []) track.stop();
}

/** `chosen` is awaited once the owner has picked something, before any frame is sent. */
export async function startSharing(chosen) {
  stream = await navigator.mediaDevices.getDisplayMedia({ video: { frameRate: 5 } });
  const video = Object.assign(document.createElement("video"), { srcObject: stream, muted: true });
  await video.play();
  await chosen();
  sendFrames(stream, video);
}

async function sendFrames(own, video) {
  const canvas = document.createElement("canvas");
  while (own.active) {
    const scale = Math.min(1, WIDTH / video.videoWidth);
    canvas.width = video.videoWidth * scale;
    canvas.height = video.videoHeight * scale;
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    const answer = await send(await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85)));
    if (answer?.wanted === false) stopSharing();
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
  }
  await send("");
}

/** A failure is passed over, since the skill restarts whenever a setting changes. */
const send = (body) =>
  fetch("/sight/shared", { method: "POST", body })
    .then((response) => response.json())
    .catch(() => undefined);
