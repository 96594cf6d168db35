import type { Frame, Look } from "../types";

const RETRY_MS = 1000;
const AT_REST = {
  mood: "neutral",
  state: "idle",
  mouth: 0,
  expression: "",
  motion: "",
  caption: "",
  unsaid: "",
} as const;

/** The scene as it is now. It is changed in place. */
export const frame: Frame = { ...AT_REST, take: 0, font_size: 0 };

/** Follow the stage for good. EventSource gives up on a refusal, as while the skill restarts, so this retries itself. */
export function follow(onLook: (look: Look) => void, onFrame: () => void) {
  const source = new EventSource("stream");
  source.onmessage = (message) => {
    const { look, ...patch } = JSON.parse(message.data);
    if (look) onLook(look);
    Object.assign(frame, patch);
    onFrame();
  };
  source.onerror = () => {
    source.close();
    Object.assign(frame, AT_REST);
    onFrame();
    setTimeout(() => follow(onLook, onFrame), RETRY_MS);
  };
}
