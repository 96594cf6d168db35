import { LogOut, Menu, Monitor, Moon, Search, Sun } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Button } from "../components/controls";
import { Face } from "../components/Face";
import { Contained, Empty, Page } from "../components/layout";
import { TurnDialog } from "../components/TurnDialog";
import { useApi } from "../engine/api";
import { signOut } from "../engine/controls";
import type { Approval, Status } from "../engine/types";
import { stateOf } from "../pages/Overview";
import { PanelPage } from "../pages/Panel";
import { Banners } from "./Banners";
import { Palette } from "./Palette";
import { PAGES, usePanels } from "./pages";
import { here, useRoute } from "./route";
import { setTheme, THEMES, theme } from "./theme";

const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };
const SHORTCUT = navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K";

// No event says that a line has ended on every outlet, or that a note has run out.
const whileUnsettled = (status?: Status) => (status?.state === "speaking" ? 1000 : 30000);

export function Shell() {
  const { page, part, query } = useRoute();
  const status = useApi<Status>("/status", { refreshInterval: whileUnsettled }).data;
  const waiting = useApi<Approval[]>("/approvals").data?.length ?? 0;
  const panels = usePanels();
  const [palette, setPalette] = useState(false);
  const [menu, setMenu] = useState(false);
  const main = useRef<HTMLElement>(null);
  const look = theme.useValue();

  const own = PAGES.find(({ id }) => id === page);
  const panel = panels?.find(({ id }) => id === `${page}/${part}`);
  const current = own ?? panel;
  const turn = query.get("turn");

  useEffect(() => {
    const open = (event: KeyboardEvent) => {
      if (event.key?.toLowerCase() !== "k" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      setPalette((shown) => !shown);
    };
    addEventListener("keydown", open);
    return () => removeEventListener("keydown", open);
  }, []);

  return (
    <div className="shell">
      <title>{`${waiting ? `(${waiting}) ` : ""}${current?.title ?? "Not found"} · ${status?.name ?? "Bea"}`}</title>
      <header className={`side ${menu ? "open" : ""}`}>
        <Button className="skip" does={() => main.current?.focus()}>
          Skip to the page
        </Button>
        <div className="brand">
          <Face mood={status?.mood} state={status?.state} />
          <div>
            <strong>{status?.name}</strong>
            <span className="muted">{status && stateOf(status)}</span>
          </div>
          <Button icon={Menu} label="Menu" aria-expanded={menu} does={() => setMenu(!menu)} />
        </div>
        <Button className="finder" icon={Search} does={() => setPalette(true)}>
          Find or do <kbd>{SHORTCUT}</kbd>
        </Button>
        <nav aria-label="Pages">
          {[...PAGES, ...(panels ?? [])].map(({ id, title, icon: Icon }) => (
            <a
              key={id}
              href={`#/${id}`}
              aria-current={id === current?.id ? "page" : undefined}
              onClick={() => setMenu(false)}
            >
              <Icon /> {title}
              {id === "approvals" && waiting > 0 && <span className="badge">{waiting}</span>}
            </a>
          ))}
        </nav>
        <div className="row foot">
          <Button
            icon={THEME_ICONS[look]}
            label={`Theme: ${look}`}
            does={() => setTheme(THEMES[THEMES.indexOf(look) + 1] ?? "system")}
          />
          <Button icon={LogOut} label="Sign out" does={signOut} />
          <span className="muted">{status?.version}</span>
        </div>
      </header>
      <main key={current?.id} ref={main} tabIndex={-1}>
        <Banners approvals={page === "approvals" ? 0 : waiting} />
        <Contained>{own && <own.view />}</Contained>
        {panel && <PanelPage panel={panel} />}
        {!current && panels && (
          <Page title="Not here">
            <Empty title="There is no such page">If it belongs to a skill, that skill is off.</Empty>
          </Page>
        )}
      </main>
      {turn && <TurnDialog id={turn} close={() => location.replace(here())} />}
      {palette && <Palette close={() => setPalette(false)} />}
    </div>
  );
}
