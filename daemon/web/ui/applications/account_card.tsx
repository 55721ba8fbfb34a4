import { h } from "preact";
import type { Account } from "../data/types";
import { bytes, coreTime, count, counted, duration, money, percent } from "../format";
import { Bar } from "../parts/figures";
import { LEAST_NAMED, PART_NAMES } from "./core_parts";

function Cores({ account }: { account: Account }) {
  const { allocated_core_seconds: allocated, busy_core_seconds: busy } = account;
  const groups = [
    { name: "Busy", seconds: busy, parts: account.busy_core_seconds_by_use },
    { name: "Idle", seconds: allocated - busy, parts: account.idle_core_seconds },
  ].map((group) => ({ ...group, parts: Object.entries(group.parts).sort(([, left], [, right]) => right - left) }));
  return (
    <div class="cores">
      <div class="shares" role="img" aria-label={`${percent(busy / allocated)} of the core time was busy`}>
        {groups.flatMap(({ parts }) => parts).map(([part, seconds]) =>
          <i class={`part-${part}`} style={{ width: `${100 * seconds / allocated}%` }}
             title={`${PART_NAMES[part]}: ${coreTime(seconds)}`} />)}
      </div>
      {groups.map(({ name, seconds, parts }) => (
        <div class="legend">
          <b>{name} {percent(seconds / allocated)}</b>
          {parts.filter(([, each]) => each >= LEAST_NAMED * allocated).map(([part, each]) =>
            <span title={coreTime(each)}>
              <i class={`swatch part-${part}`} />{percent(each / allocated)} {PART_NAMES[part]}
            </span>)}
        </div>
      ))}
    </div>
  );
}

function Memory({ account }: { account: Account }) {
  const { executor_heap_bytes: asked, peak_heap_bytes: peak, memory_samples: samples } = account;
  if (!asked && !peak) return null;
  return (
    <div class="memory">
      <h3>Memory</h3>
      {peak && asked && <div class="shares"><i style={{ width: percent(Math.min(1, peak / asked)) }} /></div>}
      <p>
        {asked ? `${bytes(asked)} of heap for each executor` : "The log does not give the heap's size"}; {peak
          ? `the highest of ${counted(samples, "sample")} was ${bytes(peak)}. The true peak can be higher.`
          : "the log has no sample of its use."}
      </p>
    </div>
  );
}

function Sizes({ account: { scaling, peak_cores, cost, currency, allocated_core_seconds } }: { account: Account }) {
  if (scaling.length < 2) return null;
  const longest = Math.max(...scaling.map(({ seconds }) => seconds));
  const costliest = Math.max(...scaling.map(({ core_seconds }) => core_seconds));
  return (
    <table class="sizes" title="The same tasks, replayed on other numbers of cores">
      <thead><tr><th>Replayed on</th><th colSpan={2}>Time</th><th colSpan={2}>Core time</th></tr></thead>
      <tbody>
        {scaling.map(({ cores, seconds, core_seconds }) => (
          <tr aria-current={cores === peak_cores && "true"}>
            <td>{count(cores)} {cores === 1 ? "core" : "cores"}{cores === peak_cores && <small> as run</small>}</td>
            <td>{duration(seconds * 1000)}</td>
            <td class="chart"><Bar share={seconds / longest} /></td>
            <td>
              {coreTime(core_seconds)}
              {cost !== null && <small> {money(cost * core_seconds / allocated_core_seconds, currency)}</small>}
            </td>
            <td class="chart"><Bar share={core_seconds / costliest} /></td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function AccountCard({ account }: { account: Account }) {
  const { allocated_core_seconds: allocated, cost, currency } = account;
  return (
    <section class="card account">
      <header>
        <h2>Where the cores went</h2>
        <small>{coreTime(allocated)} held{cost !== null && `, which cost ${money(cost, currency)}`}</small>
      </header>
      <Cores account={account} />
      <div class="sizing"><Sizes account={account} /><Memory account={account} /></div>
    </section>
  );
}
