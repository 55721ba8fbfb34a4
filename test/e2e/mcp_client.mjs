// Calls each tool with the official client, and prints the answers as JSON. Its arguments: a URL, or a command.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [target, ...args] = process.argv.slice(2);
const headers = { Authorization: `Basic ${btoa(process.env.LOGIN)}` };
const client = new Client({ name: "sparkwatch-check", version: "1" });
const errors = [];
client.onerror = (error) => errors.push(String(error));
await client.connect(target.startsWith("http")
  ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
  : new StdioClientTransport({ command: target, args }));
await client.ping();

const call = (name, parameters) => client.callTool({ name, arguments: parameters });
console.log(JSON.stringify({
  tools: (await client.listTools()).tools.map(({ name }) => name),
  answers: {
    rank_jobs: await call("rank_jobs", {}),
    explain_run: await call("explain_run", { run: "merchant-billing" }),
    get_plan: await call("get_plan", { run: "merchant-billing" }),
    compare_runs: await call("compare_runs", { after: "depot-report" }),
  },
  refusal: await call("explain_run", { run: "no-such-job" }),
  errors,
}));
await client.close();
