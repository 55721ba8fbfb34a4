import { Component, h } from "preact";
import { Gone, Source } from "../data/source";
import { link } from "../route";
import { Notice } from "./notice";
import { Prose, sentence } from "./prose";

const POLL_MS = 3000;

interface Props<Answer> {
  source: Source;
  request: string; // a change of it loads again
  load: () => Promise<Answer>;
  view: (answer: Answer) => JSX.Element;
  wayBack?: JSX.Element;
}

interface State<Answer> {
  answer?: Answer;
  error?: Error;
}

// Shows an answer and keeps it fresh. The last good one stays while the next is on its way, or fails.
export class Remote<Answer> extends Component<Props<Answer>, State<Answer>> {
  private timer = 0;
  private turn = 0;

  override componentDidMount() {
    this.refresh();
  }

  override componentDidUpdate(previous: Props<Answer>) {
    if (previous.request !== this.props.request) this.refresh();
  }

  override componentWillUnmount() {
    this.cancel();
  }

  private cancel(): number {
    clearTimeout(this.timer);
    return ++this.turn;
  }

  private async refresh() {
    const turn = this.cancel();
    const next: State<Answer> = await this.props.load().then(
      (answer) => ({ answer, error: undefined }),
      (error: Error) => ({ error }));
    if (turn !== this.turn) return;
    if (next.error || this.state.error || next.answer !== this.state.answer) this.setState(next);
    if (this.props.source.live) this.poll();
  }

  private poll() {
    this.timer = setTimeout(() => (document.hidden ? this.poll() : this.refresh()), POLL_MS);
  }

  private failure(error: Error) {
    const missing = this.props.source.live ? "This link has expired" : "This is not in the report";
    return (
      <Notice title={error instanceof Gone ? missing : "This page could not be loaded"}>
        <p><Prose text={sentence(error.message).replace(`${missing}: `, "")} /></p>
        <p class="links">{this.props.wayBack}<a href={link("findings")}>See all findings</a></p>
      </Notice>
    );
  }

  render() {
    const { answer, error } = this.state;
    if (!answer) return <div>{error ? this.failure(error) : <p class="loading" role="status">Loading…</p>}</div>;
    return (
      <div>
        {error && <p class="banner stale" role="status">{sentence(error.message)} This was loaded earlier.</p>}
        <div key="answer">{this.props.view(answer)}</div>
      </div>
    );
  }
}
