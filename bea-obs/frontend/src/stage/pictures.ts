import type { Frame, Look, Picture, Pose } from "../types";
import type { Life } from "./life";

const OPEN_MOUTH = 0.4;

/** Every picture is loaded at the start and only hidden, so that a change never flickers. */
export function showPictures(place: HTMLElement, look: Look) {
  const figure = place.appendChild(document.createElement("div"));
  const elements = new Map<string, HTMLElement>();
  for (const picture of Object.values(look.pictures).flatMap(Object.values<Picture>)) {
    if (!elements.has(picture.url)) elements.set(picture.url, figure.appendChild(load(picture)));
  }
  let shown: HTMLElement | undefined;

  return (frame: Frame, life: Life) => {
    const poses = look.pictures[frame.expression] ?? look.pictures[frame.mood];
    const wanted = poses && elements.get(poses[poseFor(frame, life, poses.talking.kind === "still")].url);
    if (wanted && wanted !== shown) {
      if (shown) shown.style.opacity = "0";
      if (shown instanceof HTMLVideoElement) shown.pause();
      if (wanted instanceof HTMLVideoElement) wanted.play().catch(() => "It was paused again before it began.");
      wanted.style.opacity = "1";
      shown = wanted;
    }
    // She starts a little below the edge, so that no gap opens under her when she moves.
    const [pitch, yaw, roll] = life.turns.head ?? [0, 0, 0];
    const [x, y] = [yaw * 8, 3 + pitch * 14 - life.hop * 3];
    figure.style.transform = `translate(${x}%, ${y}%) rotate(${-roll / 2}rad) scaleY(${1 + 0.008 * life.breath})`;
  };
}

/** A video or a GIF moves its own mouth, so it stays for the whole line. */
function poseFor(frame: Frame, life: Life, isStill: boolean): Pose {
  if (frame.state === "talking" && (frame.mouth >= OPEN_MOUTH || !isStill)) return "talking";
  if (frame.state === "sleeping" || (isStill && life.eyesShut > 0.3)) return "blink";
  return frame.state === "thinking" ? "thinking" : "idle";
}

function load({ url, kind }: Picture) {
  const element =
    kind === "video"
      ? Object.assign(document.createElement("video"), { src: url, loop: true, muted: true })
      : Object.assign(new Image(), { src: url, alt: "" });
  element.style.opacity = "0";
  return element;
}
