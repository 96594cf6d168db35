/** Her voice in this tab: the stage's speech, and what she says to the owner in private. */

import { openSocket } from "../engine/live";
import { store } from "../engine/store";

export const RATE = 24_000;
const BUFFER_SECONDS = 0.12; // as in bea_web/api/voice.py
const RETRY_MS = 1500;

export const listening = store(false);
let stop = () => {};

/** Call it from a click: browsers allow sound only after one. */
export function listen(on: boolean) {
  stop();
  listening.set(on);
  if (!on) return;
  const context = new AudioContext({ sampleRate: RATE });
  const closers = [false, true].map((inPrivate) => play(context, `/audio/socket?private=${inPrivate}`));
  stop = () => {
    for (const close of closers) close();
    context.close();
    stop = () => {};
  };
}

function play(context: AudioContext, path: string) {
  let socket: WebSocket;
  let retry = 0;
  let due = 0;
  function open() {
    socket = openSocket(path);
    socket.binaryType = "arraybuffer";
    socket.onclose = () => {
      retry = setTimeout(open, RETRY_MS);
    };
    socket.onmessage = ({ data }) => {
      if (due > context.currentTime + 1) return; // a tab that slept must not play the past
      const samples = Float32Array.from(new Int16Array(data), (sample) => sample / 32768);
      const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE });
      buffer.copyToChannel(samples, 0);
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(context.destination);
      if (due < context.currentTime) due = context.currentTime + BUFFER_SECONDS;
      source.start(due);
      due += buffer.duration;
    };
  }
  open();
  return () => {
    clearTimeout(retry);
    socket.onclose = socket.onmessage = null;
    socket.close();
  };
}
