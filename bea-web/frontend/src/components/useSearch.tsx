import { useEffect, useState } from "react";
import { useRoute } from "../shell/route";

const PAUSE_MS = 200;

/** A search box that starts from the address's `q`, and its words once the typing pauses. */
export function useSearch(label: string, onTyping?: () => void) {
  const given = useRoute().query.get("q");
  const [typed, setTyped] = useState(given ?? "");
  const [settled, setSettled] = useState(typed);
  useEffect(() => {
    if (given !== null) setTyped(given);
  }, [given]);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(typed.trim()), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const box = (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={200}
      value={typed}
      onChange={(event) => {
        setTyped(event.target.value);
        onTyping?.();
      }}
    />
  );
  return [typed && settled, box, () => setTyped("")] as const;
}
