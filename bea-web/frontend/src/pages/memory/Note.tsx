import { Pencil, TextQuote, Trash2 } from "lucide-react";
import { useState } from "react";
import { Button, Form, Submit } from "../../components/controls";
import { Words } from "../../components/EventRow";
import { date } from "../../components/format";
import { Loaded, Private } from "../../components/layout";
import { refresh, send, useApi } from "../../engine/api";
import type { JournalEvent, Note } from "../../engine/types";

export function NoteView({ note, about }: { note: Note; about?: string }) {
  const [editing, setEditing] = useState(false);
  const [sourced, setSourced] = useState(false);
  const path = `/memory/notes/${note.id}`;

  async function change(method: string, body?: object) {
    await send(method, path, body);
    await refresh("/memory");
    setEditing(false);
  }

  if (editing) {
    return (
      <Form className="note stack" does={(fields) => change("PATCH", fields)}>
        {/* biome-ignore lint/a11y/noAutofocus: it takes the place of the button that was just pressed */}
        <textarea name="text" aria-label="The note" defaultValue={note.text} required autoFocus />
        <div className="row">
          <Submit>Save</Submit> <Button does={() => setEditing(false)}>Cancel</Button>
        </div>
      </Form>
    );
  }
  return (
    <article className="note">
      <p className="prose" dir="auto">
        {note.text}
      </p>
      <div className="row spread">
        <small className="muted">
          {about && `${about} · `}
          {date(note.ts)} <Private audience={note.audience} />
        </small>
        <span className="tools">
          <Button icon={TextQuote} label="Sources" aria-expanded={sourced} does={() => setSourced(!sourced)} />
          <Button icon={Pencil} label="Correct" does={() => setEditing(true)} />
          <Button icon={Trash2} label="Delete" does={() => confirm("Delete this note for good?") && change("DELETE")} />
        </span>
      </div>
      {sourced && <Sources path={`${path}/sources`} />}
    </article>
  );
}

function Sources({ path }: { path: string }) {
  return (
    <blockquote>
      <Loaded from={useApi<JournalEvent[]>(path)}>
        {(events) =>
          events.length
            ? events.map((event) => (
                <p key={event.id}>
                  <Words event={event} />
                </p>
              ))
            : "The journal has none of its sources."
        }
      </Loaded>
    </blockquote>
  );
}
