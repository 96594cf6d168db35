import { Volume2, VolumeX } from "lucide-react";
import { useEffect, useState } from "react";
import { Button, Choice } from "../../components/controls";
import { TurnLinks } from "../../components/EventRow";
import { Face } from "../../components/Face";
import { time } from "../../components/format";
import { Empty, Page } from "../../components/layout";
import { post, useApi, useStatus } from "../../engine/api";
import { subscribe } from "../../engine/live";
import { store } from "../../engine/store";
import type { Line } from "../../engine/types";
import { listen, listening } from "../../sound/speaker";
import { Composer, MODES, type Mode } from "./Composer";

const chosenMode = store<Mode>("stage");

export function ChatPage() {
  const mode = chosenMode.useValue();
  const status = useStatus();
  const hearing = listening.useValue();
  const hasVoice = useApi<{ available: boolean }>("/audio").data?.available ?? false;
  const aside = (
    <div className="row">
      <Choice
        label="Where"
        options={Object.keys(MODES) as Mode[]}
        value={mode}
        set={chosenMode.set}
        show={(each) => MODES[each].title}
      />
      <Button
        icon={hearing ? Volume2 : VolumeX}
        label={hasVoice ? "Hear her in this tab" : "Hearing her needs the skill voice"}
        aria-pressed={hearing}
        disabled={!hasVoice && !hearing}
        does={() => listen(!hearing)}
      />
    </div>
  );
  return (
    <Page title="Chat" lead={MODES[mode].lead} className={`tall chat ${mode}`} aside={aside}>
      <Transcript key={String(mode === "private")} inPrivate={mode === "private"} />
      {status?.note && (
        <p className="banner">
          Your note: {status.note} <Button does={() => post("/note", { text: "" })}>Clear</Button>
        </p>
      )}
      <Composer mode={mode} hasVoice={hasVoice} />
    </Page>
  );
}

function Transcript({ inPrivate }: { inPrivate: boolean }) {
  const history = useApi<Line[]>(`/history?limit=100&private=${inPrivate}`).data;
  const thinking = useStatus()?.state === "thinking";
  const [unfinished, setUnfinished] = useState<Line>();
  useEffect(
    () =>
      subscribe(({ type, conversation, ref, message, metadata, timestamp }) => {
        if (type === "forgotten") setUnfinished(undefined);
        if (type !== "dashboard.speaking" || conversation !== (inPrivate ? "web:private" : "")) return;
        const line = { id: 0, ref, content: message, mood: metadata.mood, timestamp, turn: "", images: 0, amended: "" };
        setUnfinished({ ...line, role: "assistant" });
      }),
    [inPrivate],
  );
  if (unfinished && history?.some(({ ref }) => ref === unfinished.ref)) setUnfinished(undefined);
  const lines = [...(history ?? []), ...(unfinished ? [unfinished] : [])];
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div className="transcript card" role="log" aria-label="The conversation" tabIndex={0}>
      <div>
        {history && !lines.length && <Empty title="Say hello">She answers here, as she writes it.</Empty>}
        {lines.map((line) => (
          <Bubble key={line.role + line.ref} line={line} />
        ))}
        {thinking && (
          <div className="line assistant">
            <Face state="thinking" /> <p className="muted">Thinking…</p>
          </div>
        )}
      </div>
    </div>
  );
}

function Bubble({ line }: { line: Line }) {
  const pictures = Array.from({ length: line.images }, (_, index) => `/events/${line.id}/images/${index}`);
  return (
    <div className={`line ${line.role}`}>
      {line.role === "assistant" && <Face mood={line.mood} />}
      <div>
        {pictures.map((source) => (
          <img key={source} src={source} alt="What you showed her" />
        ))}
        <p className="bubble" dir="auto">
          {line.content || "…"}
        </p>
        {line.attachment && <Attachment id={line.attachment} />}
        <small className="muted">
          {time(line.timestamp)} {line.amended && `· ${line.amended.replace("_", " ")} `}
          {line.turn && <TurnLinks turn={line.turn} isHerLine={line.role === "assistant"} />}
        </small>
      </div>
    </div>
  );
}

/** A picture, or else a link to a file. */
function Attachment({ id }: { id: string }) {
  const [isPicture, setIsPicture] = useState(true);
  const source = `/attachments/${encodeURIComponent(id)}`;
  if (isPicture) return <img src={source} alt="What was sent with it" onError={() => setIsPicture(false)} />;
  return (
    <p>
      <a href={source}>Download the file</a>
    </p>
  );
}
