import { useState } from "react";
import { Button, Form, Submit } from "../../components/controls";
import { date, several } from "../../components/format";
import { Dialog, Empty, Loaded } from "../../components/layout";
import { toast } from "../../components/toasts";
import { get, post, refresh, useApi, useStatus } from "../../engine/api";
import type { Person } from "../../engine/types";
import { NoteView } from "./Note";

const keyOf = (person: Person) => person.accounts[0]?.key ?? "";

export function People() {
  const carded = useApi<Person[]>("/memory/people").data ?? [];
  const roster = useApi<Person[]>("/memory/roster");
  const [who, setWho] = useState("");
  const people = [...new Map([...carded, ...(roster.data ?? [])].map((each) => [keyOf(each), each])).values()];
  return (
    <Loaded from={roster}>
      {() =>
        people.length ? (
          <>
            <div className="grid">
              {people.map((person) => (
                <Tile key={keyOf(person)} person={person} open={() => setWho(keyOf(person))} />
              ))}
            </div>
            <Form className="row" does={({ name = "" }) => setWho(name)}>
              <input
                name="name"
                aria-label="Someone else"
                placeholder="Someone else: name or platform:id"
                size={32}
                required
              />
              <Submit className="">Look up</Submit>
            </Form>
            {who && <PersonDialog who={who} people={people} close={() => setWho("")} />}
          </>
        ) : (
          <Empty title="She has met nobody yet">Everyone gets a tally, and those who matter get a card.</Empty>
        )
      }
    </Loaded>
  );
}

function Tile({ person, open }: { person: Person; open: () => void }) {
  const lines = person.accounts.reduce((total, account) => total + account.lines, 0);
  return (
    <button type="button" className={`card person ${person.reasons.length ? "carded" : ""}`} onClick={open}>
      <span className="initial" aria-hidden="true">
        {[...person.name][0]?.toUpperCase()}
      </span>
      <span>
        <bdi className="who">{person.name}</bdi>
        <span className="muted">
          {several(lines, "line")} · {person.accounts.map(({ key }) => key.split(":")[0]).join(", ")}
        </span>
        <span>{person.facts[0]?.text ?? person.reasons.join(", ")}</span>
      </span>
    </button>
  );
}

function PersonDialog({ who, people, close }: { who: string; people: Person[]; close: () => void }) {
  const found = useApi<Person>(`/memory/person?who=${encodeURIComponent(who)}`);
  const muted = useStatus()?.muted ?? [];
  const change = (action: string, body: object) => post(`/memory/${action}`, body).then(() => refresh("/memory"));

  async function forget(person: Person) {
    const preview = `/memory/forget/preview?who=${encodeURIComponent(keyOf(person))}`;
    const { summary } = await get<{ summary: string[] }>(preview);
    if (!confirm(`Forget ${person.name}? It cannot be undone.\n\n${summary.join("\n")}`)) return;
    const { events } = await post<{ events: number }>("/memory/forget", { who: keyOf(person) });
    close();
    toast(`Forgotten, with ${several(events, "event")}.`);
    await refresh("/memory");
  }

  return (
    <Dialog title={found.data?.name ?? who} className="sheet" close={close}>
      <Loaded from={found}>
        {(person) => (
          <>
            <div className="row">
              {[
                ...person.reasons,
                ...Object.entries(person.donated).map(([currency, sum]) => `gave ${sum} ${currency}`),
              ].map((text) => (
                <span key={text} className="chip">
                  {text}
                </span>
              ))}
            </div>
            <h3>What she knows</h3>
            {person.feeling && <NoteView note={person.feeling} about="Her feeling" />}
            {person.facts.map((fact) => (
              <NoteView key={fact.id} note={fact} />
            ))}
            {!person.facts.length && (
              <p className="muted">No facts yet. She learns them in dreams, about those with a card.</p>
            )}
            <h3>Accounts</h3>
            {person.accounts.map(({ key, lines, days, last_seen }) => (
              <div key={key} className="row fill">
                <p>
                  <strong>{key}</strong>
                  <br />
                  <small className="muted">
                    {several(lines, "line")} on {several(days, "day")}, last {date(last_seen)}
                  </small>
                </p>
                <Button does={() => post("/mute", { who: key, minutes: muted.includes(key) ? 0 : null })}>
                  {muted.includes(key) ? "Unmute" : "Mute"}
                </Button>
                {person.accounts.length > 1 && <Button does={() => change("unlink", { who: key })}>Unlink</Button>}
              </div>
            ))}
            <Form
              className="row fill"
              does={({ other }, form) => change("link", { who: keyOf(person), other }).then(() => form.reset())}
            >
              <input
                name="other"
                list="people"
                aria-label="The same person as"
                placeholder="The same person as…"
                required
              />
              <datalist id="people">
                {people.map((each) => (
                  <option key={keyOf(each)} value={keyOf(each)} label={each.name} />
                ))}
              </datalist>
              <Submit className="">Link</Submit>
            </Form>
            <Button className="danger" does={() => forget(person)}>
              Forget this person
            </Button>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
