import { h } from "preact";

export function capitalised(text: string): string {
  return text.replace(/^[a-z]+(?=[ :,])/, (word) =>
    word === "sparkwatch" ? word : word.charAt(0).toUpperCase() + word.slice(1));
}

export function sentence(text: string): string {
  return capitalised(text).replace(/\.?$/, ".");
}

// A long setting may break after a dot.
function breakable(name: string) {
  return name.split(/(?<=\.)(?=[a-z])/).map((piece, index) => [index > 0 && <wbr />, piece]);
}

// A finding's words, in which `backquotes` mark names.
export function Prose({ text }: { text: string }) {
  const pieces = capitalised(text).split(/`([^`]+)`/);
  return <span>{pieces.map((piece, index) => (index % 2 ? <code>{breakable(piece)}</code> : piece))}</span>;
}
