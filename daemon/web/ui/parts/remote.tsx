import { Component, h } from "preact";
import { Recent } from "../data/recent";
import { Gone, Source } from "../data/source";
import { link } from "../route";
import { Banner, Notice } from "./notice";
import { Prose, sentence } from "./prose";

const POLL_MS = 3000;

const answers = new Recent<unknown>();

interface Props<Answer> {
  source: Source;
  subject: string; // what is asked about; an answer is only ever shown under its own subject
  detail?: string | number; // a change of it loads again, and the answer stays meanwhile
  load: () => Promise<Answer>;
  view: (answer: Answer) => JSX.Element;
  pollMs?: number;
  quiet?: boolean; // says nothing of loading or failing
  failed?: (error: Error) => JSX.Element;
}

interface State<Answer> {
  answer?: Answer;
  error?: Error;
}

export function Failure({ source, error, children }: { source: Source; error: Error; children?: JSX.Element[] }) {
  const missing = source.live ? "This link has expired" : "This is not in the report";
  return (
    <Notice title={error instanceof Gone ? missing : "This page could not be loaded"}>
      <p><Prose text={sentence(error.message.replace(`${missing}: `, ""))} /></p>
      <p class="links">{children}<a href={link("findings")}>See all findings</a></p>
    </Notice>
  );
}

class Polled<Answer> extends Component<Props<Answer>, State<Answer>> {
  override state: State<Answer> = { answer: answers.get(this.props.subject) as Answer | undefined };
  private timer = 0;
  private latestRequest = 0;

  override componentDidMount() {
    this.refresh();
  }

  override componentDidUpdate(previous: Props<Answer>) {
    if (previous.detail !== this.props.detail) this.refresh();
  }

  override componentWillUnmount() {
    this.cancel();
  }

  private cancel(): number {
    clearTimeout(this.timer);
    return ++this.latestRequest;
  }

  private async refresh() {
    const request = this.cancel();
    const next: State<Answer> = await this.props.load().then(
      (answer) => ({ answer, error: undefined }),
      (error: Error) => ({ error }));
    if (request !== this.latestRequest) return;
    if (next.answer) answers.set(this.props.subject, next.answer);
    if (next.error || this.state.error || next.answer !== this.state.answer) this.setState(next);
    if (this.props.source.live) this.poll();
  }

  private poll() {
    this.timer = setTimeout(() => (document.hidden ? this.poll() : this.refresh()), this.props.pollMs ?? POLL_MS);
  }

  render() {
    const { source, view, failed = (error: Error) => <Failure source={source} error={error} /> } = this.props;
    const { answer, error } = this.state;
    if (this.props.quiet) return <div>{answer && view(answer)}</div>;
    if (!answer) return <div>{error ? failed(error) : <p class="loading" role="status">Loading…</p>}</div>;
    return (
      <div>
        {error && <Banner kind="stale" text={`${sentence(error.message)} This was loaded earlier.`} />}
        <div key="answer">{view(answer)}</div>
      </div>
    );
  }
}

// Shows an answer and keeps it fresh. The subject's last good one stays while the next is on its way, or fails.
export function Remote<Answer>(props: Props<Answer>) {
  return <div><Polled<Answer> key={props.subject} {...props} /></div>;
}
