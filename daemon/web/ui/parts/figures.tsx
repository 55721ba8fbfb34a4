import { h } from "preact";

// One that has no value is left out.
export type Figure = [name: string, value: string | 0 | false | null | undefined];

export function Figures({ figures }: { figures: Figure[] }) {
  return (
    <dl class="figures">
      {figures.map(([name, value]) => (value ? <div key={name}><dt>{name}</dt><dd>{value}</dd></div> : null))}
    </dl>
  );
}

export function Bar({ share, kind = "" }: { share: number; kind?: string }) {
  return <span class={`bar ${kind}`}>{share > 0 && <i style={{ width: `${Math.min(1, share) * 100}%` }} />}</span>;
}

export function HistoryLink({ url }: { url: string | null }) {
  return <span>{url && <a class="button" href={url} target="_blank" rel="noreferrer">History Server ↗</a>}</span>;
}
