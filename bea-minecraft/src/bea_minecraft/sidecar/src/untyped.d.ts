// What the libraries have but their declarations leave out.
import type { Block } from "prismarine-block";
import type { Window } from "prismarine-windows";
import type { Vec3 } from "vec3";

declare module "mineflayer" {
  interface Bot {
    isAlive: boolean;
    _syncWindow(window: Window): Promise<void>;
    _placeBlockWithOptions(
      against: Block,
      face: Vec3,
      options: { half?: string; forceLook: "ignore"; swingArm: "right" },
    ): Promise<void>;
  }
}
