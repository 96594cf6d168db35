import type { VRM, VRMHumanBoneName } from "@pixiv/three-vrm";
import { createVRMAnimationHumanoidTracks, type VRMAnimation } from "@pixiv/three-vrm-animation";
import { Euler, type KeyframeTrack, Quaternion, Vector3 } from "three";
import type { Look, State } from "../types";
import { fade, type Turns } from "./gestures";
import { easing, type Life } from "./life";

// A model comes with its arms straight out.
const ARMS_DOWN: Turns = {
  leftUpperArm: [0, 0, -1.25],
  rightUpperArm: [0, 0, 1.25],
  leftLowerArm: [0, -0.2, 0],
  rightLowerArm: [0, 0.2, 0],
};
const HOP_METRES = 0.04;

/** One VRMA file, fitted to this model. */
class Clip {
  readonly seconds: number;
  loopWeight = 0;
  readonly #bones;
  readonly #hips;
  readonly #expressions;

  constructor(
    animation: VRMAnimation,
    private readonly vrm: VRM,
  ) {
    const { rotation, translation } = createVRMAnimationHumanoidTracks(animation, vrm.humanoid, vrm.meta.metaVersion);
    const { preset, custom } = animation.expressionTracks;
    const hips = translation.get("hips");
    this.seconds = Math.max(animation.duration, 0.01);
    this.#bones = [...rotation].map(([name, track]) => [name, sampler(track)] as const);
    this.#hips = hips && sampler(hips);
    this.#expressions = [...preset, ...custom].map(([name, track]) => [name, sampler(track)] as const);
  }

  /** Pull the pose towards this clip's, by `weight`. */
  blend(time: number, weight: number) {
    if (weight < 0.001) return;
    const { humanoid, expressionManager } = this.vrm;
    for (const [name, at] of this.#bones) {
      humanoid.getNormalizedBoneNode(name)?.quaternion.slerp(new Quaternion().fromArray(at(time)), weight);
    }
    if (this.#hips)
      humanoid.getNormalizedBoneNode("hips")?.position.lerp(new Vector3().fromArray(this.#hips(time)), weight);
    for (const [name, at] of this.#expressions) {
      expressionManager?.setValue(name, Math.max(expressionManager.getValue(name) ?? 0, weight * (at(time)[0] ?? 0)));
    }
  }
}

function sampler(track: KeyframeTrack) {
  const interpolant = track.InterpolantFactoryMethodLinear();
  return (time: number) => interpolant.evaluate(time);
}

/** Her pose, in layers: standing, the state's loop, a gesture's clip, and her life on top. */
export class Body {
  readonly #clips = new Map<string, Clip>();

  constructor(
    private readonly vrm: VRM,
    private readonly loops: Look["loops"],
  ) {}

  learn(name: string, animation: VRMAnimation) {
    this.#clips.set(name, new Clip(animation, this.vrm));
  }

  stand() {
    this.vrm.humanoid.resetNormalizedPose();
    this.#turn(ARMS_DOWN);
  }

  pose(state: State, life: Life) {
    this.stand();
    const loop = this.#clips.get(this.loops[state] ?? this.loops.idle ?? "");
    for (const clip of this.#clips.values()) {
      clip.loopWeight += (Number(clip === loop) - clip.loopWeight) * easing(life.step, 0.3);
      clip.blend(life.time % clip.seconds, clip.loopWeight);
    }
    const gesture = this.#clips.get(life.motion.name);
    const elapsed = life.time - life.motion.began;
    gesture?.blend(elapsed, fade(elapsed, gesture.seconds));
    this.#turn(life.turns);
    this.vrm.scene.position.y = life.hop * HOP_METRES;
  }

  #turn(turns: Turns) {
    const flip = this.vrm.meta.metaVersion === "0" ? -1 : 1; // a 0.x model faces the other way
    for (const [name, [x, y, z]] of Object.entries(turns)) {
      const turn = new Quaternion().setFromEuler(new Euler(x * flip, y, z * flip));
      this.vrm.humanoid.getNormalizedBoneNode(name as VRMHumanBoneName)?.quaternion.multiply(turn);
    }
  }
}
