import { store } from "../engine/store";

export const THEMES = ["system", "light", "dark"] as const;
type Theme = (typeof THEMES)[number];

export const theme = store<Theme>("system");

export function setTheme(chosen: Theme) {
  localStorage.theme = document.documentElement.dataset.theme = chosen;
  theme.set(chosen);
}

setTheme(THEMES.find((each) => each === localStorage.theme) ?? "system");
