import { memo } from "react";
import type { JournalEvent } from "../engine/types";
import { turnLink } from "../shell/route";
import { count, date, dollars, duration, time, titled } from "./format";
import { Private } from "./layout";
import { useCanReplay } from "./Replay";

/** An event in words: who or what, and the text. */
export function describe({ type, message, metadata: data, author }: JournalEvent): [string, string] {
  switch (type) {
    case "perception":
      return [author?.name ?? titled(data.kind), message];
    case "speech":
      return ["She said", message];
    case "message":
      return [data.notice ? "Notice" : "She wrote", message];
    case "reaction":
      return ["She reacted", message];
    case "held":
      return ["Held for review", message];
    case "step":
      return ["She thought", message || "(straight to a call)"];
    case "call":
      if (data.call.name === "stay_silent") return ["She stayed silent", data.call.arguments.reason ?? ""];
      return [data.call.name, `${JSON.stringify(data.call.arguments)} → ${message}`];
    case "approval":
      return [data.answer ? "Approved" : data.answer === false ? "Declined" : "Not answered", message];
    case "turn":
      return ["Turn", `${data.outcome} in ${duration(data.seconds)}`];
    case "cost":
      return [data.model, `${count(data.input_tokens)} in, ${count(data.output_tokens)} out, ${price(data.usd)}`];
    case "skill":
      return [`${titled(data.name)} ${data.state}`, message];
    case "pause":
      return [data.paused ? "Paused" : "Resumed", ""];
    case "note":
      return ["Director's note", message || "(cleared)"];
    default:
      return [titled(type), message || (Object.keys(data).length ? JSON.stringify(data) : "")];
  }
}

export const price = (usd: number | null) => (usd === null ? "price unknown" : dollars(usd));

export function Words({ event }: { event: JournalEvent }) {
  const [who, text] = describe(event);
  const remark = event.metadata.amended ?? event.metadata.ignored;
  return (
    <span className="words">
      <bdi className="who" title={event.author?.key}>
        {who}
      </bdi>{" "}
      <bdi>{text}</bdi> {remark && <span className="chip">{String(remark).replace("_", " ")}</span>}
    </span>
  );
}

export function TurnLinks({ turn, isHerLine }: { turn: string; isHerLine: boolean }) {
  const canReplay = useCanReplay();
  return (
    <>
      <a href={turnLink(turn)}>Why?</a> {isHerLine && canReplay && <a href={turnLink(turn)}>Try again with…</a>}
    </>
  );
}

export const EventRow = memo(function EventRow({ event }: { event: JournalEvent }) {
  return (
    <li className={`event ${event.category}`}>
      <time title={date(event.timestamp)}>{time(event.timestamp)}</time>
      <Words event={event} />
      <span className="tags">
        <Private audience={event.audience} />
        {event.conversation && <span className="chip">{event.metadata.place || event.conversation}</span>}
        {event.turn && <TurnLinks turn={event.turn} isHerLine={event.category === "output"} />}
      </span>
    </li>
  );
});
