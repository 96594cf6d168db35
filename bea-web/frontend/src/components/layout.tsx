import { Lock, X } from "lucide-react";
import { Component, type ReactNode, useEffect, useRef } from "react";
import { Button } from "./controls";

interface Titled {
  title: string;
  aside?: ReactNode;
  className?: string;
  children?: ReactNode;
}

export function Page({ title, lead, aside, className = "", children }: Titled & { lead?: string }) {
  return (
    <div className={`page ${className}`}>
      <header>
        <div>
          <h1>{title}</h1>
          {lead && <p className="muted">{lead}</p>}
        </div>
        {aside}
      </header>
      {children}
    </div>
  );
}

export function Card({ title, aside, className = "", children }: Titled) {
  return (
    <section className={`card stack ${className}`}>
      <header className="row spread">
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Open for as long as it is rendered. */
export function Dialog({ title, className = "", close, children }: Titled & { close: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("input, textarea")?.focus();
    return () => opener?.focus();
  }, []);
  return (
    <dialog
      ref={dialog}
      className={className}
      aria-label={title}
      closedby="any"
      onClose={(event) => event.target === dialog.current && close()}
    >
      <header className="row spread">
        <h2>{title}</h2>
        <Button icon={X} label="Close" does={() => dialog.current?.close()} />
      </header>
      {children}
    </dialog>
  );
}

export function Empty({ title, children }: Titled) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

interface LoadedProps<T> {
  from: { data?: T; error?: Error };
  children: (data: T) => ReactNode;
}

export function Loaded<T>({ from: { data, error }, children }: LoadedProps<T>) {
  if (error) return <Empty title="Nothing to show">{error.message}</Empty>;
  return data === undefined ? <div className="loading" aria-busy="true" /> : children(data);
}

/** Keeps the menu, and so Pause, within reach when a page fails to draw. */
export class Contained extends Component<{ children: ReactNode }, { fault?: string }> {
  state = { fault: undefined };
  static getDerivedStateFromError = (error: unknown) => ({ fault: String(error) });

  render() {
    return this.state.fault ? <Empty title="This page failed">{this.state.fault}</Empty> : this.props.children;
  }
}

export function Private({ audience }: { audience: string }) {
  if (audience === "public" || audience === "mixed") return null;
  return (
    <span className="chip private" title={audience}>
      <Lock /> private
    </span>
  );
}
