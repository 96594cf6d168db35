import { useEffect, useRef, useState } from "react";
import { Empty, Page } from "../components/layout";
import { toast } from "../components/toasts";
import { get, send } from "../engine/api";
import { subscribe } from "../engine/live";
import type { Panel } from "../engine/types";

export function PanelPage({ panel: { title, path, lead } }: { panel: Omit<Panel, "icon"> }) {
  return (
    <Page title={title} lead={lead} className="tall">
      {path.endsWith(".js") ? <Module path={path} /> : <iframe title={title} src={path} />}
    </Page>
  );
}

/** Another skill's ES module. Its default export fills an element, and may return what to call when it closes. */
function Module({ path }: { path: string }) {
  const element = useRef<HTMLDivElement>(null);
  const [fault, setFault] = useState("");
  useEffect(() => {
    const closing = new AbortController();
    const onClose = (action: unknown) => {
      if (typeof action !== "function") return;
      if (closing.signal.aborted) action();
      else closing.signal.addEventListener("abort", () => action());
    };
    const subscribeWhileOpen: typeof subscribe = (listener) => {
      const stop = subscribe(listener);
      onClose(stop);
      return stop;
    };
    const bea = { get, send, toast, subscribe: subscribeWhileOpen };
    import(/* @vite-ignore */ path)
      .then((module) => closing.signal.aborted || module.default(element.current, bea))
      .then(onClose, (error) => setFault(String(error)));
    return () => closing.abort();
  }, [path]);
  return fault ? <Empty title="This panel failed">{fault}</Empty> : <div className="stack" ref={element} />;
}
