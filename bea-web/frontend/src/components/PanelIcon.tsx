import { PanelsTopLeft } from "lucide-react";

/** The icon of another skill's page: its own shape in the text's colour, or else the usual one. */
export function panelIcon(path?: string) {
  if (!path) return PanelsTopLeft;
  return () => <span className="lucide own-icon" aria-hidden style={{ maskImage: `url(${JSON.stringify(path)})` }} />;
}
