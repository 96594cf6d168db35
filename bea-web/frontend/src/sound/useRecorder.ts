import { useEffect, useState } from "react";

const LONGEST_MS = 5 * 60_000;

/** The microphone. `finish` gives the recording; leaving the page drops it. */
export function useRecorder() {
  const [taking, setTaking] = useState<{ stop: () => void; sound: Promise<Blob> }>();
  useEffect(() => taking?.stop, [taking]);

  async function start() {
    if (!navigator.mediaDevices) throw new Error("Browsers allow the microphone only on localhost or over HTTPS.");
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error: Error) => {
      throw new Error(`The microphone did not open (${error.message}). Allow it in the browser's site settings.`);
    });
    const recorder = new MediaRecorder(stream);
    const sound = new Promise<Blob>((resolve) =>
      recorder.addEventListener("dataavailable", ({ data }) => resolve(data)),
    );
    const stop = () => {
      clearTimeout(limit);
      recorder.stop();
      for (const track of stream.getTracks()) track.stop();
    };
    const limit = setTimeout(stop, LONGEST_MS);
    recorder.start();
    setTaking({ stop, sound });
  }

  function finish() {
    taking?.stop();
    setTaking(undefined);
    return taking?.sound;
  }

  return { recording: Boolean(taking), start, finish };
}
