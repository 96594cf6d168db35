import type { VRMHumanBoneName } from "@pixiv/three-vrm";

/** Radians about x, y and z, as on a VRM 1.0 model, which faces +z with its left arm along +x. */
export type Turns = Partial<Record<VRMHumanBoneName, [number, number, number]>>;

export interface Gesture {
  seconds: number;
  /** `swing` goes to and fro between -1 and 1. The result is faded in and out. */
  at(swing: number): { turns: Turns; hop?: number };
}

/** Those that need no clip. avatar.py lists their names for her. */
export const GESTURES = new Map<string, Gesture>([
  ["nod", { seconds: 1.2, at: (swing) => ({ turns: { head: [0.15 + 0.2 * swing, 0, 0] } }) }],
  ["shake", { seconds: 1.3, at: (swing) => ({ turns: { head: [0, 0.35 * swing, 0] } }) }],
  ["tilt", { seconds: 2, at: () => ({ turns: { head: [0, 0, 0.3] } }) }],
  ["bow", { seconds: 2, at: () => ({ turns: { spine: [0.45, 0, 0], head: [0.35, 0, 0] } }) }],
  [
    "cheer",
    {
      seconds: 1.8,
      at: (swing) => ({ turns: { leftUpperArm: [0, 0, 2.3], rightUpperArm: [0, 0, -2.3] }, hop: Math.max(0, swing) }),
    },
  ],
  [
    "wave",
    {
      seconds: 2.2,
      at: (swing) => ({
        turns: {
          rightUpperArm: [0, 0.4, -0.2],
          rightLowerArm: [0, 0, -2.4 + 0.25 * swing],
          rightHand: [-1.2, 0, 0],
          head: [0, 0, 0.1],
        },
      }),
    },
  ],
  [
    "shrug",
    {
      seconds: 1.6,
      at: () => ({
        turns: {
          leftShoulder: [0, 0, 0.25],
          rightShoulder: [0, 0, -0.25],
          leftLowerArm: [0, -1.3, 0.6],
          rightLowerArm: [0, 1.3, -0.6],
          head: [0, 0, 0.15],
        },
      }),
    },
  ],
]);

const FADE_SECONDS = 0.35;

/** How much of a motion shows, that far into it. */
export function fade(elapsed: number, seconds: number) {
  const share = Math.max(0, Math.min(1, elapsed / FADE_SECONDS, (seconds - elapsed) / FADE_SECONDS));
  return share * share * (3 - 2 * share);
}
