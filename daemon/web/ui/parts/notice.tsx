import { h } from "preact";
import { Prose } from "./prose";

// Stands in the place of what cannot be shown.
export function Notice({ title, children }: { title: string; children?: JSX.Element[] }) {
  return <div class="notice" role="status"><h2>{title}</h2>{children}</div>;
}

// Qualifies what is shown.
export function Banner({ text, kind = "" }: { text: string; kind?: string }) {
  return <p class={`banner ${kind}`} role="status"><Prose text={text} /></p>;
}
