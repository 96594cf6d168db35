/** Past turns taken again, through the skill `evals`. */

import { useState } from "react";
import useSWR from "swr";
import { post, useApi, useStatus } from "../engine/api";
import type { Replay, Take } from "../engine/types";
import { Button, Form, Submit } from "./controls";
import { dollars, duration, several } from "./format";
import { Card, Private } from "./layout";

interface Changes {
  model?: string;
  soul?: string;
  manual?: string;
}
type Which = { turn: string } | { last: number };

const PREVIEWED_TURNS = 3;

export const useCanReplay = () => useStatus()?.active_skills.includes("evals") ?? false;

/** What it will cost, before anything is spent; and a way to run it, a turn at a time. */
function useReplays(which: Which, model = "") {
  const ask = (asked: string) => post<{ turns: number[]; usd: number }>("/evals/estimate", { ...which, model: asked });
  const estimate = useSWR(["estimate", which, model], () => ask(model), { shouldRetryOnError: false });
  const [replays, setReplays] = useState<Replay[]>([]);
  const [progress, setProgress] = useState("");
  async function run(changes: Changes) {
    setReplays([]);
    try {
      const { turns } = await ask(changes.model ?? "");
      for (const [place, turn] of turns.entries()) {
        setProgress(`Taking turn ${place + 1} of ${turns.length} again…`);
        const replay = await post<Replay>("/evals/replay", { turn, ...changes });
        setReplays((earlier) => [...earlier, replay]);
      }
    } finally {
      setProgress("");
    }
  }
  const { data, error } = estimate;
  const cost = data && `${several(data.turns.length, "turn")}, for about ${dollars(data.usd)}. Nothing is delivered.`;
  return { replays, run, status: progress || error?.message || cost, isEmpty: data?.turns.length === 0 };
}

export function TryAgain({ turn }: { turn: string }) {
  const models = useStatus()?.models ?? [];
  const today = useApi<{ soul: string; operating: string }>("/persona").data;
  const [model, setModel] = useState("");
  const { replays, run, status } = useReplays({ turn }, model);
  const tryAgain = (fields: Record<string, string>) =>
    run({ model: fields.model, ...(fields.today ? { soul: today?.soul, manual: today?.operating } : {}) });
  return (
    <section className="step stack">
      <h3>Try again with…</h3>
      <Form className="stack" does={tryAgain}>
        <div className="row fill">
          <input
            name="model"
            list="her-models"
            aria-label="Another model"
            placeholder="provider:model, or empty for hers"
            onBlur={(event) => setModel(event.target.value.trim())}
          />
          <Submit>Try again</Submit>
        </div>
        <datalist id="her-models">
          {models.map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
        <label className="row">
          <input type="checkbox" name="today" defaultChecked /> Today's soul and manual
        </label>
      </Form>
      <p className="muted" role="status">
        {status}
      </p>
      {replays.map((replay) => (
        <Comparison key={replay.turn} replay={replay} />
      ))}
      <KeepAsTest turn={turn} />
    </section>
  );
}

function KeepAsTest({ turn }: { turn: string }) {
  const [path, setPath] = useState("");
  const keep = async (fields: Record<string, string>) =>
    setPath((await post<{ path: string }>("/evals/keep", { turn, name: fields.name, contains: fields.words })).path);
  return (
    <details>
      <summary>Keep as a test</summary>
      <Form className="stack" does={keep}>
        <input name="name" aria-label="The test's name" placeholder="A name, such as: thanks a donor" required />
        <div className="row fill">
          <input name="words" aria-label="Words that the answer must have" placeholder="Words it must have, if any" />
          <Submit>Keep</Submit>
        </div>
        <p className="muted" role="status">
          {path ? <code>bea eval "{path}"</code> : "It becomes a scenario for bea eval, with the names replaced."}
        </p>
      </Form>
    </details>
  );
}

/** The texts as they are typed, saved or not. */
export function PromptPreview({ soul, manual }: Changes) {
  const { replays, run, status, isEmpty } = useReplays({ last: PREVIEWED_TURNS });
  const preview = (
    <Button disabled={isEmpty} does={() => run({ soul, manual })}>
      Preview
    </Button>
  );
  return (
    <Card title="Try it on the last turns" aside={preview}>
      <p className="muted" role="status">
        {isEmpty ? "There has been no turn to try it on yet." : status}
      </p>
      {replays.map((replay) => (
        <Comparison key={replay.turn} replay={replay} />
      ))}
    </Card>
  );
}

function Comparison({ replay }: { replay: Replay }) {
  return (
    <div className="stack">
      <p className="prose muted" dir="auto">
        {replay.heard.join("\n")} <Private audience={replay.audience} />
      </p>
      <div className="takes">
        <TakeView label="Then" take={replay.takes.then} />
        <TakeView label="Now" take={replay.takes.now} />
      </div>
      {replay.caveat && <p className="muted">{replay.caveat}</p>}
    </div>
  );
}

function TakeView({ label, take }: { label: string; take: Take }) {
  return (
    <section className="stack" aria-label={label}>
      <p>
        <strong>{label}</strong> <span className="chip">{take.model}</span>
      </p>
      <p className="prose" dir="auto">
        {take.in_words.join("\n")}
      </p>
      <small className="muted">
        {take.first_word_seconds !== null && `First word in ${duration(take.first_word_seconds)} · `}
        {dollars(take.usd)}
      </small>
    </section>
  );
}
