import { h } from "preact";

export type Options<Value extends string = string> = [value: Value, name: string][];

interface Props<Value extends string> {
  label: string;
  options: Options<Value>;
  value: Value;
  onChoose: (value: Value) => void;
}

// One of a few options, all in view.
export function Switch<Value extends string>({ label, options, value, onChoose }: Props<Value>) {
  return (
    <div class="switch" role="group" aria-label={label}>
      {options.map(([each, name]) =>
        <button key={each} value={each} aria-pressed={String(each === value)} onClick={() => onChoose(each)}>
          {name}
        </button>)}
    </div>
  );
}

// One of many.
export function Menu({ label, options, value, onChoose }: Props<string>) {
  // A link can hold a value that the menu does not offer.
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  return (
    <select aria-label={label} onChange={(event) => onChoose((event.target as HTMLSelectElement).value)}>
      {all.map(([each, name]) => <option key={each} value={each} selected={each === value}>{name}</option>)}
    </select>
  );
}
