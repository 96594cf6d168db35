const OPEN_EYES = "M36 44v7M64 44v7";
const SHUT_EYES = "M30 49q6 5 12 0M58 49q6 5 12 0";

/** Eyes, then mouth, as strokes on a 100 × 100 face. */
const FEATURES: Record<string, [string, string]> = {
  neutral: [OPEN_EYES, "M42 65q8 6 16 0"],
  happy: ["M30 50q6-9 12 0M58 50q6-9 12 0", "M38 62q12 16 24 0z"],
  sad: ["M36 48v5M64 48v5M29 41l11-4M71 41l-11-4", "M41 70q9-7 18 0"],
  angry: ["M37 48v5M63 48v5M29 37l13 6M71 37l-13 6", "M42 69q8-4 16 0"],
  surprised: ["M36 42v9M64 42v9M30 32q6-3 11-1M70 32q-6-3-11-1", "M45 68a5 6 0 1 0 10 0a5 6 0 1 0-10 0"],
  disgusted: ["M31 43l10 5-10 5M69 43l-10 5 10 5", "M38 68q4-5 8 0t8 0t8 0"],
  bored: ["M29 47h13M38 48v3M58 47h13M67 48v3", "M44 68h13"],
  love: ["M35 53l-6-7q3-5 6 0q3-5 6 0zM65 53l-6-7q3-5 6 0q3-5 6 0z", "M40 64q10 10 20 0"],
};

export function Face({ mood = "neutral", state = "idle" }: { mood?: string; state?: string }) {
  const [eyes, mouth] = state === "paused" ? [SHUT_EYES, "M46 67h8"] : (FEATURES[mood] ?? FEATURES.neutral ?? []);
  return (
    <svg className={`face ${state}`} viewBox="0 0 100 100" aria-hidden="true">
      <path className="head" d="M50 4c32 0 46 14 46 46s-14 46-46 46S4 82 4 50 18 4 50 4z" />
      <path className="cheeks" d="M21 61h6M73 61h6" />
      <path className="eyes" d={eyes} />
      <path className="mouth" d={mouth} />
    </svg>
  );
}
