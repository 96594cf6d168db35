import type { Frame } from "../types";
import { fade, GESTURES, type Turns } from "./gestures";

const BLINK_SECONDS = 0.16;

/** The share of the way to its aim that something goes in `step` seconds. */
export const easing = (step: number, seconds: number) => 1 - Math.exp(-step / seconds);

/** Her breath, blinks, nods and glances, for pictures and models alike. */
export class Life {
  time = 0;
  step = 0;
  breath = 0;
  eyesShut = 0;
  lookingAway = 0;
  hop = 0;
  turns: Turns = {};
  motion = { name: "", began: 0, take: 0 };
  #listening = 0;
  #asleep = 0;
  #voice = 0;
  #nextBlink = 2;

  constructor(private readonly hasClip: (name: string) => boolean) {}

  advance(frame: Frame, time: number) {
    [this.step, this.time] = [time - this.time, time];
    const wave = (seconds: number) => Math.sin((2 * Math.PI * time) / seconds);
    const share = easing(this.step, 0.25);
    this.lookingAway += (Number(frame.state === "thinking") - this.lookingAway) * share;
    this.#listening += (Number(frame.state === "listening") - this.#listening) * share;
    this.#asleep += (Number(frame.state === "sleeping") - this.#asleep) * share;
    this.#voice += (frame.mouth - this.#voice) * easing(this.step, 0.12);

    if (time > this.#nextBlink + BLINK_SECONDS) this.#nextBlink = time + 1.5 + 4 * Math.random();
    const blink = Math.sin((Math.PI * Math.max(0, time - this.#nextBlink)) / BLINK_SECONDS);
    this.eyesShut = Math.max(blink, this.#asleep);
    this.breath = wave(4.2);

    const away = this.lookingAway;
    const nod = 0.13 * this.#listening * Math.max(0, wave(0.9)) * Number(time % 2.7 < 1.8);
    this.turns = {
      head: [
        nod + 0.3 * this.#asleep - 0.1 * away - 0.08 * this.#voice,
        0.05 * wave(9.7) + 0.28 * away,
        0.03 * wave(13.1) - 0.08 * away,
      ],
      chest: [0.015 * this.breath, 0, 0],
      spine: [0, 0.02 * wave(11.3), 0.012 * wave(7.9)],
    };
    this.#gesture(frame);
  }

  #gesture(frame: Frame) {
    if (frame.motion && frame.take !== this.motion.take) {
      this.motion = { name: frame.motion, began: this.time, take: frame.take };
    }
    const gesture = GESTURES.get(this.motion.name);
    if (!gesture || this.hasClip(this.motion.name)) return;
    const elapsed = this.time - this.motion.began;
    const weight = fade(elapsed, gesture.seconds);
    const { turns, hop = 0 } = gesture.at(Math.sin(elapsed * 11));
    this.hop = hop * weight;
    for (const [bone, [x, y, z]] of Object.entries(turns) as [keyof Turns, [number, number, number]][]) {
      const [a, b, c] = this.turns[bone] ?? [0, 0, 0];
      this.turns[bone] = [a + x * weight, b + y * weight, c + z * weight];
    }
  }
}
