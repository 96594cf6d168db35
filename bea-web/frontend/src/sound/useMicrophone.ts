import { useEffect, useState } from "react";
import { attempt } from "../components/toasts";
import { openSocket } from "../engine/live";
import capture from "./capture.js?url&no-inline";
import { listen, listening, RATE } from "./speaker";

const RETRY_MS = 1500;
const MOST_WAITING_BYTES = 2 * RATE; // a second; after a stall she must not hear the past

/** The live microphone. It goes off when the page is left, and when the place that it talks in changes. */
export function useMicrophone(place: string, inPrivate: boolean) {
  const [liveIn, setLiveIn] = useState<string>();
  if (liveIn && liveIn !== place) setLiveIn(undefined);
  const isLive = liveIn === place;

  useEffect(() => {
    if (!isLive) return;
    const fail = (error: Error) => {
      setLiveIn(undefined);
      attempt(() => Promise.reject(error));
    };
    const lost = () => fail(new Error("The microphone has gone. Plug it in, and switch it on again."));
    const opening = open(`/audio/microphone?private=${inPrivate}`, lost).catch(fail);
    return () => {
      opening.then((close) => close?.()); // also if the browser is still asking for permission
    };
  }, [isLive, inPrivate]);

  function toggle() {
    if (!isLive && !listening.get()) listen(true);
    setLiveIn(isLive ? undefined : place);
  }

  return { isLive, toggle };
}

async function open(path: string, onLost: () => void) {
  if (!navigator.mediaDevices) throw new Error("Browsers allow the microphone only on localhost or over HTTPS.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: true } }).catch((error) => {
    throw new Error(`The microphone did not open (${error.message}). Allow it in the browser's site settings.`);
  });
  for (const track of stream.getTracks()) track.onended = onLost;
  const context = new AudioContext({ sampleRate: RATE });
  await context.audioWorklet.addModule(capture);
  const node = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
  context.createMediaStreamSource(stream).connect(node);

  let socket: WebSocket;
  let retry = 0;
  function connect() {
    socket = openSocket(path);
    socket.onclose = () => {
      retry = setTimeout(connect, RETRY_MS);
    };
  }
  connect();
  node.port.onmessage = ({ data }) => {
    if (socket.readyState === WebSocket.OPEN && socket.bufferedAmount < MOST_WAITING_BYTES) socket.send(data);
  };
  return () => {
    clearTimeout(retry);
    socket.onclose = null;
    socket.close();
    context.close();
    for (const track of stream.getTracks()) track.stop();
  };
}
