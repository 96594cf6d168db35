import "@fontsource-variable/figtree";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/shell.css";
import "./styles/pages.css";
import { createRoot } from "react-dom/client";
import { connect } from "./engine/live";
import { Toasts } from "./parts/toasts";
import { Entry } from "./shell/Entry";
import { Shell } from "./shell/Shell";

connect();
createRoot(document.getElementById("root") as HTMLElement).render(
  <>
    <Entry>
      <Shell />
    </Entry>
    <Toasts />
  </>,
);
