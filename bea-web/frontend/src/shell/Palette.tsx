import { type KeyboardEvent, useState } from "react";
import { titled } from "../components/format";
import { Dialog } from "../components/layout";
import { attempt } from "../components/toasts";
import { useApi, useStatus } from "../engine/api";
import { interrupt, setPaused, signOut, switchSkill } from "../engine/controls";
import type { Setting, Skill } from "../engine/types";
import { PAGES, usePanels } from "./pages";
import { go } from "./route";
import { setTheme, THEMES } from "./theme";

type Command = [title: string, kind: string, run: () => unknown];

const MOST_SHOWN = 12;

function useCommands(typed: string): Command[] {
  const paused = useStatus()?.state === "paused";
  const pages = [...PAGES, ...(usePanels() ?? [])];
  const skills = useApi<Skill[]>("/skills").data?.filter(isSwitchable) ?? [];
  const settings = useApi<Setting[]>("/settings").data ?? [];
  const commands: Command[] = [
    ...pages.map(({ id, title }): Command => [title, "Page", () => go(`#/${id}`)]),
    ["Interrupt her", "Do", interrupt],
    [paused ? "Resume" : "Pause her", "Do", () => setPaused(!paused)],
    ["Edit her persona", "Page", () => go("#/settings/persona")],
    ...skills.map(
      ({ name, enabled }): Command => [
        `Switch ${name} ${enabled ? "off" : "on"}`,
        "Skill",
        () => switchSkill(name, !enabled),
      ],
    ),
    ...THEMES.map((theme): Command => [`${titled(theme)} theme`, "Look", () => setTheme(theme)]),
    ["Sign out", "Do", signOut],
    ...settings.map(({ path }): Command => [path, "Setting", () => go(`#/settings?q=${path}`)]),
  ];
  const words = typed.toLowerCase().split(/\s+/);
  const found = commands.filter(([title]) => words.every((word) => title.toLowerCase().includes(word)));
  const q = encodeURIComponent(typed.trim());
  const searches = ["memory", "activity"].map(
    (page): Command => [`Search her ${page} for “${typed.trim()}”`, "Search", () => go(`#/${page}?q=${q}`)],
  );
  return [...found.slice(0, MOST_SHOWN), ...(q ? searches : [])];
}

const isSwitchable = (skill: Skill) => !skill.builtin && skill.name !== "dashboard";

export function Palette({ close }: { close: () => void }) {
  const [typed, setTyped] = useState("");
  const [place, setPlace] = useState(0);
  const commands = useCommands(typed);

  function choose(command?: Command) {
    close();
    if (command) attempt(command[2]);
  }

  function steer(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setPlace((place + step + commands.length) % commands.length);
    else if (event.key === "Enter" && !event.nativeEvent.isComposing) choose(commands[place]);
    else return;
    event.preventDefault();
  }

  return (
    <Dialog title="Find or do" className="palette" close={close}>
      <input
        role="combobox"
        aria-label="Command"
        aria-expanded="true"
        aria-controls="commands"
        aria-activedescendant={`command-${place}`}
        placeholder="A page, a skill, a setting, or words to search for"
        value={typed}
        onChange={(event) => {
          setTyped(event.target.value);
          setPlace(0);
        }}
        onKeyDown={steer}
      />
      <div id="commands" role="listbox" aria-label="Commands">
        {commands.map((command, index) => (
          <button
            key={command[0] + command[1]}
            id={`command-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={index === place}
            onClick={() => choose(command)}
          >
            {command[0]} <span className="muted">{command[1]}</span>
          </button>
        ))}
      </div>
    </Dialog>
  );
}
