import { useState } from "react";
import { attempt } from "../../components/toasts";
import { post, useApi } from "../../engine/api";

/** Push-to-talk, for this tab's microphone and the machine's own. It shows only if the voice is set to need it. */
export function TalkButton() {
  const when = useApi<{ when: string }>("/voice/listening").data?.when;
  const [isDown, setIsDown] = useState(false);
  if (when !== "key") return null;

  function hold(down: boolean) {
    if (down === isDown) return;
    setIsDown(down);
    attempt(() => post(down ? "/voice/press" : "/voice/release"));
  }
  return (
    <button
      type="button"
      className={isDown ? "recording" : ""}
      aria-pressed={isDown}
      onPointerDown={() => hold(true)}
      onPointerUp={() => hold(false)}
      onPointerLeave={() => hold(false)}
      onKeyDown={({ key }) => key === " " && hold(true)}
      onKeyUp={() => hold(false)}
      onBlur={() => hold(false)}
    >
      Hold to talk
    </button>
  );
}
