import { h } from "preact";

const KEY = "sparkwatch-theme";
const root = document.documentElement;

// Storage is forbidden in a sandboxed frame, where a CI system may show a report.
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {
    // The choice then lasts as long as the page.
  }
}

withStorage((storage) => (root.dataset.theme = storage.getItem(KEY) ?? ""));

function toggle(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  // Going back to the system's theme follows the system again.
  const theme = other === system ? "" : other;
  root.dataset.theme = theme;
  withStorage((storage) => storage.setItem(KEY, theme));
}

export function ThemeButton() {
  return (
    <button class="theme" onClick={toggle} title="Light or dark" aria-label="Switch between light and dark">
      <svg viewBox="0 0 20 20" aria-hidden="true">
        <circle cx="10" cy="10" r="7" /><path d="M10 3a7 7 0 0 0 0 14z" />
      </svg>
    </button>
  );
}
