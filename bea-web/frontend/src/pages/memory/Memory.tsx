import { Moon } from "lucide-react";
import { useState } from "react";
import { Button, Choice } from "../../components/controls";
import { date, titled } from "../../components/format";
import { Card, Empty, Loaded, Page, Private } from "../../components/layout";
import { toast } from "../../components/toasts";
import { useSearch } from "../../components/useSearch";
import { post, useApi, useStatus } from "../../engine/api";
import type { Note, Recollection } from "../../engine/types";
import { go, useRoute } from "../../shell/route";
import { NoteView } from "./Note";
import { People } from "./People";

const SHELVES: Record<string, { scope: string; empty: string }> = {
  diary: { scope: "diary", empty: "She writes a page after a stretch of activity." },
  dreams: { scope: "memory", empty: "Each night she keeps what will matter later." },
  self: { scope: "self", empty: "In dreams she works out things about herself." },
};
const NOTES_A_PAGE = 50;

export function MemoryPage() {
  const tab = useRoute().part || "people";
  const [q, searchBox, clearSearch] = useSearch("Search her memory");
  const dreaming = useStatus()?.is_sleeping;
  const shelf = SHELVES[tab];
  const dream = (
    <Button icon={Moon} disabled={dreaming} does={() => post("/dream/run").then(() => toast("She sorts her day now."))}>
      {dreaming ? "Dreaming…" : "Dream now"}
    </Button>
  );
  function open(chosen: string) {
    clearSearch();
    go(`#/memory/${chosen}`);
  }
  return (
    <Page title="Memory" lead="All that she keeps, the private too. Correct what is wrong." aside={dream}>
      <div className="row spread">
        <Choice
          label="Part"
          options={["people", ...Object.keys(SHELVES)]}
          value={q ? "" : tab}
          set={open}
          show={titled}
        />
        {searchBox}
      </div>
      {q ? <Found q={q} /> : shelf ? <Shelf key={tab} {...shelf} /> : <People />}
    </Page>
  );
}

function Shelf({ scope, empty }: { scope: string; empty: string }) {
  const [limit, setLimit] = useState(NOTES_A_PAGE);
  const notes = useApi<Note[]>(`/memory/browse?scope=${scope}&limit=${limit}`, { keepPreviousData: true });
  return (
    <Loaded from={notes}>
      {(all) =>
        all.length ? (
          <div className="card stack">
            {all.map((note) => (
              <NoteView key={note.id} note={note} />
            ))}
            {all.length === limit && limit < 1000 && <Button does={() => setLimit(limit + NOTES_A_PAGE)}>Older</Button>}
          </div>
        ) : (
          <Empty title="Nothing yet">{empty}</Empty>
        )
      }
    </Loaded>
  );
}

function Found({ q }: { q: string }) {
  const path = `/memory/search?k=20&q=${encodeURIComponent(q)}`;
  const found = useApi<Record<"facts" | "hers", Recollection[]>>(path, { keepPreviousData: true });
  return (
    <Loaded from={found}>
      {({ facts, hers }) => (
        <>
          {!facts.length && !hers.length && (
            <Empty title="She recalls nothing like that">Try other words, or a name.</Empty>
          )}
          <Recalled title="What people said" items={facts} />
          <Recalled title="Her own telling" items={hers} />
        </>
      )}
    </Loaded>
  );
}

function Recalled({ title, items }: { title: string; items: Recollection[] }) {
  if (!items.length) return null;
  return (
    <Card title={title}>
      {items.map((item) =>
        item.kind === "line" ? (
          <article key={item.conversation + item.id} className="note">
            <p className="prose" dir="auto">
              {item.text}
            </p>
            <small className="muted">
              <bdi>{item.author}</bdi> · {item.conversation || "on stage"} · {date(item.ts)}{" "}
              <Private audience={item.audience} />
            </small>
          </article>
        ) : (
          <NoteView
            key={item.id}
            note={{ ...item, id: Number(item.id.replace("note:", "")) }}
            about={`${titled(item.kind)}, ${item.author}`}
          />
        ),
      )}
    </Card>
  );
}
