import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import { store } from "../engine/store";

type Toast = { id: number; text: string; tone: "ok" | "fault" };

const shown = store<Toast[]>([]);
let lastId = 0;

const dismiss = (id: number) => shown.set(shown.get().filter((each) => each.id !== id));

export function toast(text: string, tone: Toast["tone"] = "ok") {
  const id = ++lastId;
  shown.set([...shown.get().slice(-2), { id, text, tone }]);
  setTimeout(() => dismiss(id), tone === "ok" ? 3000 : 12000);
}

/** Do it, and show why if it fails. It resolves to whether it worked. */
export async function attempt(action: () => unknown) {
  try {
    await action();
    return true;
  } catch (error) {
    toast((error as Error).message, "fault");
    return false;
  }
}

export function Toasts() {
  const toasts = shown.useValue();
  const layer = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // Showing it again puts it above any open dialog.
    layer.current?.togglePopover(false);
    layer.current?.togglePopover(toasts.length > 0);
  }, [toasts]);
  return (
    <div className="toasts" popover="manual" ref={layer}>
      {toasts.map(({ id, text, tone }) => (
        <div key={id} className={`toast ${tone}`} role="alert">
          {text}
          <button type="button" className="icon" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
