import { RotateCcw, Trash2 } from "lucide-react";
import type { ChangeEvent } from "react";
import { Button, Switch } from "../../components/controls";
import { titled } from "../../components/format";
import type { Setting } from "../../engine/types";
import { asTyped, drafts, edit, kindOf } from "./drafts";

/** One setting's row, made from its declaration alone. */
export function Field({ setting }: { setting: Setting }) {
  const { path, help, secret } = setting;
  const draft = drafts.useValue()[path];
  const [saved, usual] = [asTyped(setting, setting.value), asTyped(setting, setting.default)];
  const typed = draft === null ? usual : (draft ?? saved);
  const name = titled(path.split(".").at(-1) ?? "");
  const resettable = secret ? Boolean(setting.value) && draft !== null : typed !== usual;
  return (
    <div className={`field ${draft === undefined ? "" : "edited"}`}>
      <div>
        <label htmlFor={path}>{name}</label>
        <p className="muted" id={`${path}-help`}>
          {help.split("`").map((piece, place) => (place % 2 ? <code key={`${place}${piece}`}>{piece}</code> : piece))}
          {kindOf(setting) === "lines" && " One on each line."}
        </p>
      </div>
      <div className="row fill">
        <Control setting={setting} typed={typed} stored={resettable} set={(text) => edit(path, text, saved)} />
        <Button
          icon={secret ? Trash2 : RotateCcw}
          className={resettable ? "" : "unneeded"}
          label={secret ? `Remove ${name}` : `Reset ${name}`}
          does={() => edit(path, secret || saved !== usual ? null : saved, saved)}
        />
      </div>
    </div>
  );
}

interface ControlProps {
  setting: Setting;
  typed: string;
  stored: boolean;
  set: (typed: string) => void;
}

function Control({ setting, typed, stored, set }: ControlProps) {
  const { path, schema } = setting;
  const named = { id: path, "aria-describedby": `${path}-help` };
  const onChange = (event: ChangeEvent<HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement>) =>
    set(event.target.value);
  const common = { ...named, value: typed, onChange, spellCheck: false };
  switch (kindOf(setting)) {
    case "switch":
      return (
        <span>
          <Switch {...named} on={typed === "true"} set={(on) => set(String(on))} />
        </span>
      );
    case "choice":
      return (
        <select {...common}>
          {[...(setting.default === null ? [""] : []), ...(schema.enum ?? [])].map((option) => (
            <option key={option}>{option}</option>
          ))}
        </select>
      );
    case "secret":
      return (
        <input
          {...common}
          type="password"
          autoComplete="new-password"
          placeholder={stored ? "Set. Type to replace it." : "Not set"}
        />
      );
    case "number":
      return (
        <input
          {...common}
          type="number"
          min={schema.minimum}
          max={schema.maximum}
          step={schema.type === "integer" ? 1 : "any"}
        />
      );
    case "text":
      return <input {...common} autoComplete="off" />;
    default:
      return <textarea {...common} rows={2} />;
  }
}
