export type State = "idle" | "talking" | "listening" | "thinking" | "sleeping";
export type Pose = "idle" | "talking" | "blink" | "thinking";

/** As `Frame` in show/scene.py. */
export interface Frame {
  mood: string;
  state: State;
  mouth: number;
  expression: string;
  motion: string;
  take: number;
  caption: string;
  unsaid: string;
  font_size: number;
}

export interface Picture {
  url: string;
  kind: "still" | "animation" | "video";
}

export interface ModelLook {
  url: string;
  /** For a mood, the model's expression. */
  faces: Record<string, string>;
}

/** As web/live.py gives it. */
export interface Look {
  shows_avatar: boolean;
  shows_captions: boolean;
  pictures: Record<string, Record<Pose, Picture>>;
  model: ModelLook | null;
  clips: Record<string, string>;
  loops: Partial<Record<State, string>>;
  shot: "bust" | "half" | "full";
  expression_intensity: number;
  face_blend_blink: boolean;
  mouth_under_emotion: number;
  light_preset: string;
  background: string;
  max_fps: number;
  text_line_width: number;
  text_font_size: number;
}

/** What the panel's preview is told to show. It never reaches the stream. */
export type Rehearsal = Partial<Pick<Frame, "mood" | "motion" | "take">>;
