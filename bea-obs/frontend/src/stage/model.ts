import { type VRM, VRMLoaderPlugin, VRMUtils } from "@pixiv/three-vrm";
import { VRMAnimationLoaderPlugin } from "@pixiv/three-vrm-animation";
import { AmbientLight, Box3, DirectionalLight, PerspectiveCamera, Scene, Vector3, WebGLRenderer } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import type { Frame, Look, ModelLook } from "../types";
import { Body } from "./body";
import { easing, type Life } from "./life";

const FIELD_DEGREES = 20;
const FLAT = { ambient: 0.55, key: 0.45, from: new Vector3(0, 0.3, 1) };
const LIGHTS = new Map([
  ["soft", { ambient: 0.4, key: 0.6, from: new Vector3(0.5, 0.7, 1) }],
  ["studio", { ambient: 0.2, key: 0.9, from: new Vector3(1, 1, 0.9) }],
]);

export async function showModel(place: HTMLElement, look: Look, model: ModelLook) {
  const loader = new GLTFLoader()
    .register((parser) => new VRMLoaderPlugin(parser))
    .register((parser) => new VRMAnimationLoaderPlugin(parser));
  const vrm: VRM = (await loader.loadAsync(model.url)).userData.vrm;
  VRMUtils.removeUnnecessaryVertices(vrm.scene);
  VRMUtils.combineSkeletons(vrm.scene);
  VRMUtils.rotateVRM0(vrm);
  vrm.scene.traverse((part) => {
    part.frustumCulled = false; // a posed mesh leaves the bounds that it came with
  });

  const body = new Body(vrm, look.loops);
  for (const [name, url] of Object.entries(look.clips)) {
    loader
      .loadAsync(url)
      .then((clip) => body.learn(name, clip.userData.vrmAnimations[0]))
      .catch((error) => console.warn(`The clip ${name} cannot be played.`, error));
  }
  body.stand();
  vrm.update(0);

  const light = LIGHTS.get(look.light_preset.toLowerCase()) ?? FLAT;
  const key = new DirectionalLight(0xffffff, Math.PI * light.key);
  key.position.copy(light.from);
  const scene = new Scene().add(vrm.scene, key, new AmbientLight(0xffffff, Math.PI * light.ambient));
  const renderer = new WebGLRenderer({ alpha: true, antialias: true });
  const camera = new PerspectiveCamera(FIELD_DEGREES);
  const span = shotOf(vrm, look.shot);
  place.append(renderer.domElement);
  new ResizeObserver(() => {
    renderer.setDrawingBufferSize(place.clientWidth, place.clientHeight, devicePixelRatio);
    aim(camera, span, place.clientWidth / place.clientHeight);
  }).observe(place);

  const express = face(vrm, look, model);
  return (frame: Frame, life: Life) => {
    express(frame, life);
    body.pose(frame.state, life);
    vrm.update(Math.min(life.step, 0.05)); // a longer step would fling her hair about
    renderer.render(scene, camera);
  };
}

/** The heights between which the camera sees, from her own proportions. */
function shotOf(vrm: VRM, shot: Look["shot"]): [number, number] {
  const box = new Box3().setFromObject(vrm.scene);
  const [head = 0, hips = 0] = (["head", "hips"] as const).map(
    (bone) => vrm.humanoid.getRawBoneNode(bone)?.getWorldPosition(new Vector3()).y,
  );
  const top = Math.max(box.max.y, head + 0.3 * (head - hips));
  const bottom = { bust: head - 0.6 * (head - hips), half: hips - 0.15 * (head - hips), full: -0.03 * top }[shot];
  return [bottom, top + 0.1 * (top - bottom)];
}

function aim(camera: PerspectiveCamera, [bottom, top]: [number, number], aspect: number) {
  const height = (top - bottom) * Math.max(1, 0.75 / aspect); // in a narrow frame, her shoulders must still fit
  camera.aspect = aspect;
  camera.position.set(0, bottom + height / 2, height / 2 / Math.tan((FIELD_DEGREES * Math.PI) / 360));
  camera.updateProjectionMatrix();
}

function face(vrm: VRM, look: Look, model: ModelLook) {
  const weights = new Map<string, number>();
  const expressions = vrm.expressionManager;
  let mouth = 0;
  for (const name of Object.values(model.faces)) {
    const expression = expressions?.getExpression(name);
    if (!expression) continue;
    // Many models freeze the mouth and eyes under an emotion. The owner's settings decide that instead.
    expression.overrideMouth = "none";
    expression.overrideBlink = look.face_blend_blink ? "blend" : "block";
  }
  return (frame: Frame, life: Life) => {
    const wanted = frame.expression || model.faces[frame.mood];
    if (wanted && !weights.has(wanted)) weights.set(wanted, 0);
    expressions?.resetValues();
    for (const [name, was] of weights) {
      const weight = was + ((name === wanted ? look.expression_intensity : 0) - was) * easing(life.step, 0.15);
      weights.set(name, weight < 0.001 ? 0 : weight); // even a trace of one can block her blinking
      expressions?.setValue(name, weights.get(name) ?? 0);
    }
    const emotion = Math.max(0, ...weights.values());
    mouth += (frame.mouth - mouth) * easing(life.step, 0.02);
    expressions?.setValue("aa", mouth * (1 - emotion * (1 - look.mouth_under_emotion)));
    expressions?.setValue("blink", life.eyesShut);
    if (vrm.lookAt) [vrm.lookAt.yaw, vrm.lookAt.pitch] = [35 * life.lookingAway, -20 * life.lookingAway];
  };
}
