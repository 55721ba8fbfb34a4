import { h } from "preact";

// Stands in the place of what cannot be shown.
export function Notice({ title, children }: { title: string; children?: JSX.Element[] }) {
  return <div class="notice" role="status"><h2>{title}</h2>{children}</div>;
}

// Qualifies what is shown.
export function Banner({ children }: { children?: JSX.Element[] }) {
  return <p class="banner" role="status">{children}</p>;
}
